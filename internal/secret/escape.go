package secret

import (
	"encoding/hex"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escape is one way in which a target may spell the characters of a secret.
type escape struct {
	marker byte
	// read decodes the sequence that opens text. Its length is 0 if there is none.
	read func(text string) (plain string, length int)
}

var escapes = [...]escape{{'%', readPercent}, {'\\', readBackslash}, {'&', readEntity}}

// undo decodes text. For each offset in plain, and for its end, origins gives
// the offset in text. It is nil if text has no such escapes.
func (e escape) undo(text string) (plain string, origins []int32) {
	if strings.IndexByte(text, e.marker) < 0 {
		return "", nil
	}
	decoded := make([]byte, 0, len(text))
	origins = make([]int32, 0, len(text)+1)
	found := false
	for at := 0; at < len(text); {
		piece, length := text[at:at+1], 1
		if text[at] == e.marker {
			if plain, n := e.read(text[at:]); n > 0 {
				piece, length, found = plain, n, true
			}
		}
		decoded = append(decoded, piece...)
		for range len(piece) {
			origins = append(origins, int32(at))
		}
		at += length
	}
	if !found {
		return "", nil
	}
	return string(decoded), append(origins, int32(len(text)))
}

func readPercent(text string) (string, int) {
	if len(text) >= 3 {
		if b, err := hex.DecodeString(text[1:3]); err == nil {
			return string(b), 3
		}
	}
	return "", 0
}

// readBackslash reads the escapes of Go and of JSON.
func readBackslash(text string) (string, int) {
	if len(text) >= 2 && (text[1] == '/' || text[1] == '\'') {
		return text[1:2], 2
	}
	if r := utf16.DecodeRune(codeUnit(text, 0), codeUnit(text, 6)); r != utf8.RuneError {
		return string(r), 12
	}
	r, multibyte, rest, err := strconv.UnquoteChar(text, '"')
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(r), len(text) - len(rest)
	}
	return string([]byte{byte(r)}), len(text) - len(rest)
}

// codeUnit reads a \uXXXX at the given offset, or returns 0.
func codeUnit(text string, at int) rune {
	if len(text) < at+6 || text[at:at+2] != `\u` {
		return 0
	}
	unit, _ := strconv.ParseInt(text[at+2:at+6], 16, 32)
	return rune(unit)
}

func readEntity(text string) (string, int) {
	const longest = len("&#x10FFFF;")
	entity := text[:strings.IndexByte(text[:min(len(text), longest)], ';')+1]
	if plain := html.UnescapeString(entity); plain != entity {
		return plain, len(entity)
	}
	return "", 0
}
