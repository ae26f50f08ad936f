package channel

import (
	"maps"
	"slices"
	"strings"
)

// canonicalPost returns the hash of a POST as Aliyun and Tencent sign it, and
// the list of its signed headers. The names of the headers are in lower case.
func canonicalPost(path, query string, headers map[string]string, bodyHash string) (hash, signed string) {
	names := slices.Sorted(maps.Keys(headers))
	signed = strings.Join(names, ";")
	lines := []string{"POST", path, query}
	for _, name := range names {
		lines = append(lines, name+":"+headers[name])
	}
	return hashHex([]byte(strings.Join(append(lines, "", signed, bodyHash), "\n"))), signed
}
