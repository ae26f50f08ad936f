package api

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"net/http"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

// Entry is one fact in a run's history.
type Entry struct {
	At             time.Time       `json:"at"`
	Step           string          `json:"step" doc:"Empty in an entry about the run as a whole."`
	Outcome        string          `json:"outcome"`
	Flow           string          `json:"flow,omitempty" doc:"The called flow that holds the step."`
	Item           *int            `json:"item,omitempty" doc:"The index of the innermost loop item."`
	Undoing        bool            `json:"undoing,omitempty"`
	Note           string          `json:"note,omitempty" doc:"The reason, the error, or the condition that decided."`
	Action         string          `json:"action,omitempty"`
	IdempotencyKey string          `json:"idempotency_key,omitempty"`
	Input          json.RawMessage `json:"input,omitempty"`
	Output         json.RawMessage `json:"output,omitempty"`
	Attempt        int             `json:"attempt,omitempty"`
	TookMS         int64           `json:"took_ms,omitempty" doc:"Milliseconds since the step began."`
	By             string          `json:"by,omitempty"`
}

func entryOf(run core.ID, at core.Time, e *core.Entry) Entry {
	entry := Entry{
		At: at.Go(), Step: e.Step, Outcome: e.Outcome.String(), Flow: e.Flow, Item: core.ItemIndex(e.Item), Undoing: e.Undoing,
		Note: e.Note, IdempotencyKey: e.IdempotencyKey(run), Input: e.Input, Output: e.Output,
		Attempt: e.Attempt, TookMS: e.Took, By: e.By,
	}
	if e.Request != nil {
		entry.Action = e.Request.Action
	}
	return entry
}

// HistoryPaging holds the query parameters that page a history.
type HistoryPaging struct {
	Paging
	Newest bool `query:"newest" doc:"Begin with the last entries, and go back with each cursor. Each page is still oldest first."`
}

// historyCursor names the entry that the next page is read from: its first, or going back its last.
const historyCursor = "%d-%d"

// start returns the entry to read from. Going back, an index past a page's end is its last entry.
func (p HistoryPaging) start(h history) (from core.Ref, err error) {
	switch {
	case p.Cursor != "":
		if _, err := fmt.Sscanf(p.Cursor, historyCursor, &from.Page, &from.Index); err != nil || from.Page < 1 || from.Index < 0 || p.Newest && from.Page > h.pages {
			return from, errCursor
		}
		return from, nil
	case p.Newest:
		return core.Ref{Page: h.pages, Index: math.MaxInt}, nil
	}
	return core.Ref{Page: 1}, nil
}

// history is the pages of a run or an entity.
type history struct {
	owner core.ID
	// pageSize is a guess at the bytes in one of the pages.
	pages, pageSize int64
}

// readHistory returns up to a limit of entries, oldest first, and fewer if they are large.
func (s *Server) readHistory[T any](ctx context.Context, h history, paging HistoryPaging, view func(core.Time, *core.Entry) T) ([]T, Cursor, error) {
	from, err := paging.start(h)
	if err != nil {
		return nil, "", err
	}
	entries, size, next := []T{}, 0, Cursor("")
read:
	for page, err := range h.walk(ctx, s, from.Page, paging) {
		if err != nil {
			return nil, "", err
		}
		inOrder := slices.All(page.Entries)
		if paging.Newest {
			inOrder = slices.Backward(page.Entries)
		}
		for i, e := range inOrder {
			if page.N == from.Page && (paging.Newest && i > from.Index || !paging.Newest && i < from.Index) {
				continue
			}
			if len(entries) == paging.Limit || size >= pageBytes {
				next = Cursor(fmt.Sprintf(historyCursor, page.N, i))
				break read
			}
			entries, size = append(entries, view(page.At, e)), size+len(e.Input)+len(e.Output)+len(e.Note)
		}
	}
	if paging.Newest {
		slices.Reverse(entries)
	}
	return entries, next, nil
}

// walk gives the pages from one on, to the last or back to the first.
func (h history) walk(ctx context.Context, s *Server, from int64, paging HistoryPaging) iter.Seq2[store.Page, error] {
	return func(yield func(store.Page, error) bool) {
		// A page holds one entry or a thousand, so the queries start small, and grow to the pages that should fit.
		most := min(int64(paging.Limit), 64, 1+pageBytes/(1+h.pageSize))
		for stride := min(4, most); 1 <= from && from <= h.pages; stride = min(4*stride, most) {
			first, last := from, min(from+stride-1, h.pages)
			if paging.Newest {
				first, last = max(from-stride+1, 1), from
			}
			pages, err := s.Store.Pages(ctx, h.owner, first, int(last-first+1))
			if err == nil && int64(len(pages)) <= last-first {
				err = problemf(http.StatusNotFound, "it has just been deleted")
			}
			if err != nil {
				yield(store.Page{}, err)
				return
			}
			if from = last + 1; paging.Newest {
				from = first - 1
				slices.Reverse(pages)
			}
			for _, page := range pages {
				if !yield(page, nil) {
					return
				}
			}
		}
	}
}
