package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/address"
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
			b, err := a.call[api.Blocked](cmd.Context(), get(api.Path("blocklist", args[0]), nil))
			if err != nil {
				return err
			}
			return a.print(b, func() {
				a.fields(row{"Address", b.Address}, row{"At", when(b.At)}, row{"By", b.By}, row{"Reason", b.Reason})
			})
		},
	}
	change := func(verb, short string, try func(ctx context.Context, text string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " ADDRESS...", Short: short, Args: cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, addresses []string) error {
				report, err := tryEach(addresses, func(text string) error { return try(cmd.Context(), text) })
				return a.printReport(verb, "receiver", report, err)
			},
		}
	}
	var block api.Block
	add := change("add", "Block ids, phone numbers or email addresses", func(ctx context.Context, text string) error {
		b, err := a.call[api.Blocked](ctx, put(api.Path("blocklist", text), encode(block)))
		if !block.AsID && address.Dialable(b.Address) && !strings.HasPrefix(b.Address, "+") {
			a.notef("%s is blocked as an id, since it is not a phone number in the server's region.", b.Address)
		}
		return err
	})
	add.Flags().StringVar(&block.Reason, "reason", "", "why; a suppressed run shows it")
	add.Flags().BoolVar(&block.AsID, "as-id", false, "take what looks like a mistyped phone number or email address for an id")
	bulk := &cobra.Command{
		Use: "import FILE|-", Short: "Block the addresses in plain lines, or in CSV of address and reason", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importFile(cmd.Context(), "/imports/blocklist", args[0])
		},
	}
	return group("blocklist", "Keep notifications from some receivers", list, show, add, bulk,
		change("remove", "Unblock addresses", func(ctx context.Context, text string) error {
			_, err := a.do(ctx, remove(api.Path("blocklist", text)))
			return err
		}))
}
