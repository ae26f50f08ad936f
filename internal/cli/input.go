package cli

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads a file, or for "-" the standard input, heeding a byte order mark.
func (a *app) readText(name string) (text []byte, err error) {
	if name == "-" {
		text, err = io.ReadAll(a.In)
	} else {
		text, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// readJSON reads an argument that is JSON, "@" and a file's name, or "-".
func (a *app) readJSON(argument string) (text []byte, err error) {
	name, isFile := strings.CutPrefix(argument, "@")
	if !isFile && argument != "-" {
		name, text = "argument", []byte(argument)
	} else if text, err = a.readText(name); err != nil {
		return nil, err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if _, err := decoder.ReadValue(); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: there is no JSON in it", name)
	} else if err != nil {
		return nil, syntaxError(name, bytes.NewReader(text), err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: more follows the JSON value; to send several events, use --file", name)
	}
	return text, nil
}

// syntaxError says where in text the JSON went wrong.
func syntaxError(name string, text io.Reader, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("%s: not valid JSON: %w", name, err)
	}
	line, column := position(text, syntax.ByteOffset)
	return fmt.Errorf("%s:%d:%d: not valid JSON: %w", name, line, column, syntax.Err)
}

// position returns the line and the column of the byte at an offset.
func position(text io.Reader, offset int64) (line, column int) {
	line, column = 1, 1
	for before := bufio.NewReader(io.LimitReader(text, offset)); ; column++ {
		if r, _, err := before.ReadRune(); err != nil {
			return line, column
		} else if r == '\n' {
			line, column = line+1, 0
		}
	}
}
