package cli

import (
	"context"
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
		list, err := fetchList[T](cmd.Context(), a, l.request(args), api.Cursor(*cursor), int(*limit))
		if err != nil {
			return err
		}
		return a.print(list, func() {
			rows := []row{l.header}
			for _, item := range list.Items {
				rows = append(rows, l.row(item))
			}
			a.table(rows...)
			if list.Next != "" {
				a.notef("There are more: add --cursor %s, or --limit 0 for all.", list.Next)
			}
		})
	}
	return cmd
}

// fetchList follows a list's pages until it has limit items or, with zero, all.
func fetchList[T any](ctx context.Context, a *app, r request, cursor api.Cursor, limit int) (api.List[T], error) {
	all := api.List[T]{Items: []T{}, Next: cursor}
	for {
		size := api.MaxLimit
		if limit > 0 {
			size = min(size, limit-len(all.Items))
		}
		r.query.Set("limit", number(size))
		r.query.Set("cursor", string(all.Next))
		page, err := call[api.List[T]](ctx, a, r)
		if err != nil {
			return all, err
		}
		all.Items, all.Next = append(all.Items, page.Items...), page.Next
		if all.Next == "" || limit > 0 && len(all.Items) >= limit {
			return all, nil
		}
	}
}
