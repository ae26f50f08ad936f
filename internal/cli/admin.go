package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
)

func (a *app) tokens() *cobra.Command {
	list := listing[api.Token]{
		request: at("/tokens"),
		header:  row{"ID", "NAME", "ROLE", "CREATED", "BY", "EXPIRES"},
		row:     func(t api.Token) row { return row{t.ID, t.Name, t.Role, when(t.Created), t.By, when(t.Expires)} },
	}.command(a, &cobra.Command{Use: "list", Short: "List tokens, newest first"})
	revoke := &cobra.Command{
		Use: "revoke ID...", Short: "Make tokens stop working", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			report, err := a.forEach(cmd.Context(), ids, func(id string) request {
				return request{method: http.MethodDelete, path: pathOf("tokens", id)}
			})
			return a.printReport("revoke", "token", report, err)
		},
	}
	return group("token", "Manage access tokens", a.createToken(), list, revoke)
}

func (a *app) createToken() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME --role ROLE", Short: "Make a token, and print it this once", Args: cobra.ExactArgs(1)}
	role := cmd.Flags().String("role", "", "one of "+strings.Join(auth.RoleNames(), ", "))
	life := cmd.Flags().String("expires-in", "", "how long it lasts, such as 12h or 90d")
	choices(cmd, "role", auth.RoleNames()...)
	_ = cmd.MarkFlagRequired("role") // This fails only for a flag that does not exist.
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body := encode(api.NewToken{Name: args[0], Role: *role, ExpiresIn: *life})
		token, err := call[api.CreatedToken](cmd.Context(), a, post("/tokens", body))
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

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the state of a server, its brokers and its lanes", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := call[api.Status](cmd.Context(), a, get("/status", nil))
			if err != nil {
				return err
			}
			return a.print(status, func() { a.printStatus(status) })
		},
	}
}

func (a *app) printStatus(status api.Status) {
	a.fields(row{"Node", status.Node}, row{"Revision", number(status.Revision)}, row{"Storage", cmp.Or(status.StorageError, "ok")})
	if status.DirectoryError != "" {
		a.printf("\nThe directory was refused, and the definitions from before stay in force:\n%s", status.DirectoryError)
	}
	brokers := []row{{"BROKER", "CONNECTED", "RECEIVED", "REJECTED", "WITHOUT ID", "TROUBLE"}}
	for _, b := range status.Brokers {
		brokers = append(brokers, row{
			b.Name, yesNo(b.Connected), number(b.Received), number(b.Rejected), number(b.WithoutID), cmp.Or(b.Error, b.Blocked),
		})
	}
	lanes := []row{{"LANE", "IN FLIGHT", "BACKLOG", "BREAKER OPEN"}}
	for _, l := range status.Lanes {
		lanes = append(lanes, row{l.Name, fmt.Sprintf("%d/%d", l.InFlight, l.Limit), yesNo(l.Backlog), yesNo(l.Open)})
	}
	for _, rows := range [][]row{brokers, lanes} {
		if len(rows) > 1 {
			a.printf("")
			a.table(rows...)
		}
	}
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print(map[string]string{"version": version(), "go": runtime.Version()},
				func() { a.printf("baton version %s", version()) })
		},
	}
}

// version is what the go command recorded when it built the program.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
