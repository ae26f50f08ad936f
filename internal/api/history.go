package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"baton.example/baton/internal/core"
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
		At: at.Go(), Step: e.Step, Outcome: e.Outcome.String(), Flow: e.Flow, Item: itemOf(e.Item), Undoing: e.Undoing,
		Note: e.Note, IdempotencyKey: e.IdempotencyKey(run), Input: e.Input, Output: e.Output,
		Attempt: e.Attempt, TookMS: e.Took, By: e.By,
	}
	if e.Request != nil {
		entry.Action = e.Request.Action
	}
	return entry
}

// itemOf reads a loop index as the core keeps it: plus one, with zero for none.
func itemOf(stored int) *int {
	if stored == 0 {
		return nil
	}
	return new(stored - 1)
}

// historyCursor names the entry that a page of history begins with.
const historyCursor = "%d-%d"

func parseHistoryCursor(cursor string) (core.Ref, error) {
	from := core.Ref{Page: 1}
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, historyCursor, &from.Page, &from.Index); err != nil || from.Page < 1 || from.Index < 0 {
			return from, errCursor
		}
	}
	return from, nil
}

// history is the pages of a run or an entity.
type history struct {
	owner core.ID
	// pageSize is a guess at the bytes in one of the pages.
	pages, pageSize int64
}

// readHistory returns up to limit entries, oldest first, and fewer if they are large.
func readHistory[T any](ctx context.Context, s *Server, h history, from core.Ref, limit int, view func(core.Time, *core.Entry) T) ([]T, Cursor, error) {
	entries, size := []T{}, 0
	// A page holds one entry or a thousand, so the queries start small, and grow to the pages that should fit.
	most := min(int64(limit), 64, 1+pageBytes/(1+h.pageSize))
	for stride := min(4, most); from.Page <= h.pages; stride = min(4*stride, most) {
		pages, err := s.Store.Pages(ctx, h.owner, from.Page, int(min(stride, h.pages-from.Page+1)))
		if err != nil {
			return nil, "", err
		}
		if len(pages) == 0 {
			return nil, "", problemf(http.StatusNotFound, "it has just been deleted")
		}
		for _, page := range pages {
			for ; from.Index < len(page.Entries); from.Index++ {
				if len(entries) == limit || size >= pageBytes {
					return entries, Cursor(fmt.Sprintf(historyCursor, from.Page, from.Index)), nil
				}
				e := page.Entries[from.Index]
				entries, size = append(entries, view(page.At, e)), size+len(e.Input)+len(e.Output)+len(e.Note)
			}
			from = core.Ref{Page: from.Page + 1}
		}
	}
	return entries, "", nil
}
