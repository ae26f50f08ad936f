package cli

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

func (a *app) blocklist() *cobra.Command {
	list := listing[api.Blocked]{
		request: at("/blocklist"),
		header:  row{"ADDRESS", "AT", "BY", "REASON"},
		row:     func(b api.Blocked) row { return row{brief(b.Address), when(b.At), b.By, brief(b.Reason)} },
	}.command(a, &cobra.Command{Use: "list", Short: "List the blocklist, by address"})
	show := &cobra.Command{
		Use: "show ADDRESS", Short: "Look an address up", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := call[api.Blocked](cmd.Context(), a, get(pathOf("blocklist", args[0]), nil))
			if err != nil {
				return err
			}
			return a.print(b, func() {
				a.fields(row{"Address", b.Address}, row{"At", when(b.At)}, row{"By", b.By}, row{"Reason", b.Reason})
			})
		},
	}
	change := func(verb, short string, requestFor func(address string) request) *cobra.Command {
		return &cobra.Command{
			Use: verb + " ADDRESS...", Short: short, Args: cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, addresses []string) error {
				report, err := a.forEach(cmd.Context(), addresses, requestFor)
				return a.printReport(verb, "receiver", report, err)
			},
		}
	}
	var block api.Block
	add := change("add", "Block ids, phone numbers or email addresses", func(address string) request {
		return request{method: http.MethodPut, path: pathOf("blocklist", address), contentType: "application/json", body: encode(block)}
	})
	add.Flags().StringVar(&block.Reason, "reason", "", "why; a suppressed run shows it")
	bulk := &cobra.Command{
		Use: "import FILE|-", Short: "Block the addresses in plain lines, or in CSV of address and reason", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importFile(cmd.Context(), "/imports/blocklist", args[0])
		},
	}
	return group("blocklist", "Keep notifications from some receivers", list, show, add, bulk,
		change("remove", "Unblock addresses", func(address string) request { return remove(pathOf("blocklist", address)) }))
}

func (a *app) inbox() *cobra.Command {
	list := listing[api.Message]{
		request: func(args []string) request { return get(pathOf("inbox", args[0]), url.Values{}) },
		header:  row{"ID", "AT", "READ", "RUN", "TITLE", "BODY"},
		row: func(m api.Message) row {
			return row{m.ID, when(m.At), yes(m.Read), m.Run, brief(m.Title), brief(m.Body)}
		},
	}.command(a, &cobra.Command{Use: "list RECEIVER", Short: "List in-app messages, newest first", Args: cobra.ExactArgs(1)})

	unread := &cobra.Command{Use: "unread RECEIVER", Short: "Count the unread messages", Args: cobra.ExactArgs(1)}
	printUnread := func(cmd *cobra.Command, r request) error {
		left, err := call[api.Unread](cmd.Context(), a, r)
		if err != nil {
			return err
		}
		return a.print(left, func() { a.printf("%d unread", left.Unread) })
	}
	unread.RunE = func(cmd *cobra.Command, args []string) error {
		return printUnread(cmd, get(pathOf("inbox", args[0]), url.Values{"limit": {"1"}}))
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
			return printUnread(cmd, post(pathOf("inbox", args[0], "read"), nil))
		}
		report, err := a.forEach(cmd.Context(), args[1:], func(id string) request { return post(pathOf("inbox", args[0], id, "read"), nil) })
		return a.printReport("read", "message", report, err)
	}
	return group("inbox", "Read in-app messages", list, unread, read)
}
