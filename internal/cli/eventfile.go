package cli

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// eventFile is a sequence of JSON objects and arrays of them, which covers one
// event, an array and JSON Lines. It may be read many times, and is never held whole.
type eventFile struct {
	name    string
	content io.ReaderAt
}

// fileEvent is an event as a file has it. Its json lasts until the next is read.
type fileEvent struct {
	json   []byte
	offset int64
}

// withEventFile opens a file, or for "-" the standard input, for the length of a call.
func (a *app) withEventFile(name string, use func(eventFile) error) error {
	source := a.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return use(eventFile{name, file})
		}
		source = file
	}
	// A pipe can be read only once.
	spool, err := os.CreateTemp("", "baton-events-")
	if err != nil {
		return err
	}
	_ = os.Remove(spool.Name()) // Where an open file can lose its name, not even a kill leaves it behind.
	defer os.Remove(spool.Name())
	defer spool.Close()
	if _, err := io.Copy(spool, source); err != nil {
		return err
	}
	return use(eventFile{name, spool})
}

// text reads from the start, heeding a byte order mark.
func (f eventFile) text() io.Reader {
	return transform.NewReader(io.NewSectionReader(f.content, 0, math.MaxInt64), unicode.BOMOverride(transform.Nop))
}

// lineOf reads the file up to an event, so it is for errors only.
func (f eventFile) lineOf(event fileEvent) int {
	line, _ := position(f.text(), event.offset)
	return line
}

func (f eventFile) events() iter.Seq2[fileEvent, error] {
	return func(yield func(fileEvent, error) bool) {
		for decoder := jsontext.NewDecoder(f.text()); ; {
			event, err := f.next(decoder)
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

func (f eventFile) next(decoder *jsontext.Decoder) (event fileEvent, err error) {
	for err == nil && event.json == nil {
		if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			event.json, err = decoder.ReadValue()
		}
	}
	switch event.offset = decoder.InputOffset() - int64(len(event.json)); {
	case errors.Is(err, io.EOF) && event.offset == 0:
		err = fmt.Errorf("%s: there is no JSON in it", f.name)
	case errors.Is(err, io.EOF):
	case err != nil:
		err = syntaxError(f.name, f.text(), err)
	case event.json[0] != '{':
		err = fmt.Errorf(`%s:%d: an event is an object, such as {"type": "order.created", "data": {}}`, f.name, f.lineOf(event))
	}
	return event, err
}
