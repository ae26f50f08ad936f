package cli

import (
	"cmp"
	"context"
	"iter"
	"math"
	"net/url"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

// listing describes a command that prints one of the API's lists.
type listing[T any] struct {
	// request says where the list is, given the command's arguments.
	request func(args []string) request
	header  row
	row     func(T) row
}

func at(path string) func([]string) request {
	return func([]string) request { return get(path, url.Values{}) }
}

// command completes cmd with the flags and the work of a list.
func (l listing[T]) command(a *app, cmd *cobra.Command) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	limit := cmd.Flags().Uint("limit", 50, "list at most this many; 0 lists all")
	cursor := cmd.Flags().String("cursor", "", "go on from where an earlier list ended")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		list := a.pages[T](cmd.Context(), l.request(args), api.Cursor(*cursor), int(min(*limit, math.MaxInt)))
		if a.json {
			return a.printPages(list)
		}
		return l.printTable(a, list)
	}
	return cmd
}

// printTable writes each page as it comes. A later page may widen a column.
func (l listing[T]) printTable(a *app, list iter.Seq2[api.List[T], error]) error {
	rows, next := []row{l.header}, api.Cursor("")
	var widths []int
	for page, err := range list {
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			rows = append(rows, l.row(item))
		}
		widths, rows, next = a.tableOfWidths(widths, rows), nil, page.Next
	}
	if next != "" {
		a.notef("There are more: add --cursor %s, or --limit 0 for all.", next)
	}
	return nil
}

// printPages writes the pages, as they come, as the JSON of one. An error leaves it unclosed, so that it cannot pass for all.
func (a *app) printPages[T any](list iter.Seq2[api.List[T], error]) error {
	items, next := jsonArray[T]{out: a.Out, before: "{\n  \"items\": ", indent: "  "}, api.Cursor("")
	for page, err := range list {
		if err != nil {
			return err
		}
		if err := items.add(page.Items); err != nil {
			return err
		}
		next = page.Next
	}
	return items.end(",\n  \"next\": " + escapeLines(string(encode(next))) + "}\n")
}

// pages follows a list until it has given limit items or, with zero, all.
func (a *app) pages[T any](ctx context.Context, r request, cursor api.Cursor, limit int) iter.Seq2[api.List[T], error] {
	return func(yield func(api.List[T], error) bool) {
		for left := cmp.Or(limit, math.MaxInt); left > 0; {
			r.query.Set("limit", number(min(left, api.MaxLimit)))
			r.query.Set("cursor", string(cursor))
			page, err := a.call[api.List[T]](ctx, r)
			if !yield(page, err) || err != nil || page.Next == "" {
				return
			}
			left, cursor = left-len(page.Items), page.Next
		}
	}
}
