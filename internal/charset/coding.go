package charset

import "regexp"

var compression = regexp.MustCompile(`(?i)\b(br|compress|deflate|gzip|zstd)\b`)

// Compressed reports whether a Content-Encoding names a compression.
// Senders also put a charset there, or aws-chunked, with a plain body.
func Compressed(coding string) bool { return coding != "" && compression.MatchString(coding) }
