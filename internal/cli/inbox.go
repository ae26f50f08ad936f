package cli

import (
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

func (a *app) inbox() *cobra.Command {
	list := listing[api.Message]{
		request: func(args []string) request { return get(api.Path("inbox", args[0]), url.Values{}) },
		header:  row{"ID", "AT", "READ", "RUN", "TITLE", "BODY"},
		row: func(m api.Message) row {
			return row{m.ID, when(m.At), yes(m.Read), m.Run, brief(m.Title), brief(m.Body)}
		},
	}.command(a, &cobra.Command{Use: "list RECEIVER", Short: "List in-app messages, newest first", Args: cobra.ExactArgs(1)})

	unread := &cobra.Command{Use: "unread RECEIVER", Short: "Count the unread messages", Args: cobra.ExactArgs(1)}
	printUnread := func(cmd *cobra.Command, r request) error {
		left, err := a.call[api.Unread](cmd.Context(), r)
		if err != nil {
			return err
		}
		return a.print(left, func() { a.printf("%d unread", left.Unread) })
	}
	unread.RunE = func(cmd *cobra.Command, args []string) error {
		return printUnread(cmd, get(api.Path("inbox", args[0]), url.Values{"limit": {"1"}}))
	}

	read := &cobra.Command{Use: "read RECEIVER {ID... | --all}", Short: "Mark messages as read"}
	all := read.Flags().Bool("all", false, "every message")
	read.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || (len(args) > 1) == *all {
			return errors.New("name a receiver, and choose messages either by their ids, or with --all")
		}
		return nil
	}
	read.RunE = func(cmd *cobra.Command, args []string) error {
		if *all {
			return printUnread(cmd, post(api.Path("inbox", args[0], "read"), nil))
		}
		report, err := a.forEach(cmd.Context(), args[1:], func(id string) request { return post(api.Path("inbox", args[0], id, "read"), nil) })
		return a.printReport("read", "message", report, err)
	}
	return group("inbox", "Read in-app messages", list, unread, read)
}
