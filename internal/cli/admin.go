package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
)

func (a *app) tokens() *cobra.Command {
	list := listing[api.Token]{
		request: at("/tokens"),
		header:  row{"ID", "NAME", "ROLE", "ACTIONS", "CREATED", "BY", "EXPIRES"},
		row: func(t api.Token) row {
			return row{t.ID, t.Name, t.Role, brief(strings.Join(t.Actions, ", ")), when(t.Created), t.By, when(t.Expires)}
		},
	}.command(a, &cobra.Command{Use: "list", Short: "List tokens, newest first"})
	revoke := &cobra.Command{
		Use: "revoke ID...", Short: "Make tokens stop working", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			report, err := a.forEach(cmd.Context(), ids, func(id string) request { return remove(api.Path("tokens", id)) })
			return a.printReport("revoke", "token", report, err)
		},
	}
	return group("token", "Manage access tokens", a.createToken(), list, revoke)
}

func (a *app) createToken() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME --role ROLE", Short: "Make a token, and print it this once", Args: cobra.ExactArgs(1)}
	role := cmd.Flags().String("role", "", "one of "+strings.Join(auth.RoleNames(), ", "))
	actions := cmd.Flags().StringSlice("action", nil, "an action that a worker may serve; repeat it, or separate with commas")
	life := cmd.Flags().String("expires-in", "", "how long it lasts, such as 12h or 90d")
	choices(cmd, "role", auth.RoleNames()...)
	_ = cmd.MarkFlagRequired("role") // This fails only for a flag that does not exist.
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body := encode(api.NewToken{Name: args[0], Role: *role, Actions: *actions, ExpiresIn: *life})
		token, err := a.call[api.CreatedToken](cmd.Context(), post("/tokens", body))
		if err != nil {
			return err
		}
		return a.print(token, func() {
			a.notef("Made the %s token %q, with id %s. It cannot be shown again:", token.Role, token.Name, token.ID)
			a.printf("%s", token.Secret)
		})
	}
	return cmd
}

func (a *app) audit() *cobra.Command {
	return listing[api.Audit]{
		request: at("/audit"),
		header:  row{"AT", "BY", "ACTION", "TARGET", "DETAIL"},
		row:     func(e api.Audit) row { return row{when(e.At), e.By, e.Action, e.Target, brief(e.Detail)} },
	}.command(a, &cobra.Command{Use: "audit", Short: "List who did what, newest first"})
}
