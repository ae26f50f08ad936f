package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"baton.example/baton/internal/core"
)

const (
	// MaxLimit is the most items in a page.
	MaxLimit = 1000
	// pageBytes is where a page that holds users' data ends early.
	pageBytes = 4 << 20
)

// List is one page of a list.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  Cursor `json:"next" nullable:"true" doc:"The cursor of the next page, or null after the last."`
}

// Cursor says where a list goes on. The empty one is null in JSON.
type Cursor string

// MarshalJSON implements json.Marshaler.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Paging holds the query parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The most items in the answer."`
	Cursor string `query:"cursor" doc:"The value of next in the page before."`
}

var errCursor = problemf(http.StatusUnprocessableEntity, "the cursor is not one that this list gave")

// before reads the cursor of a list that descends by a number. Zero is the start.
func (p Paging) before() (int64, error) {
	if p.Cursor == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(p.Cursor, 36, 64)
	if err != nil || n <= 0 {
		return 0, errCursor
	}
	return n, nil
}

func cursorBefore(n int64) Cursor { return Cursor(strconv.FormatInt(n, 36)) }

// paged reads one page of rows that descend by position.
func paged[Row any](p Paging, position func(Row) int64, fetch func(before int64, limit int) ([]Row, error)) ([]Row, Cursor, error) {
	before, err := p.before()
	if err != nil {
		return nil, "", err
	}
	rows, err := fetch(before, p.Limit+1) // The extra row tells whether there is another page.
	if err != nil || len(rows) <= p.Limit {
		return rows, "", err
	}
	return rows[:p.Limit], cursorBefore(position(rows[p.Limit-1])), nil
}

// each converts a slice. Its result is never nil, so it is never null in JSON.
func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}

// ByID holds the path parameter that names a run, a dead letter or a token.
type ByID struct {
	ID string `path:"id"`
}

func (b ByID) parse() (core.ID, error) {
	id, err := core.ParseID(b.ID)
	if err != nil {
		return 0, problemf(http.StatusNotFound, "%v", err)
	}
	return id, nil
}

// timeOf leaves "never" as the zero time, which JSON omits.
func timeOf(t core.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.Go()
}
