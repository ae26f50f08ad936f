package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/spec"
)

func (a *app) definitions() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the definitions in force"}
	kind := list.Flags().String("kind", "", "only definitions of this kind")
	listing[api.Definition]{
		request: func([]string) request { return get("/definitions", url.Values{"kind": {*kind}}) },
		header:  row{"KIND", "NAME", "VERSION", "SAVED", "BY"},
		row:     func(d api.Definition) row { return row{d.Kind, d.Name, number(d.Version), when(d.At), d.By} },
	}.command(a, list)

	versions := listing[api.Definition]{
		request: func(args []string) request {
			return get(api.Path("definitions", args[0], args[1], "versions"), url.Values{})
		},
		header: row{"VERSION", "REVISION", "AT", "BY", "CHANGE"},
		row: func(d api.Definition) row {
			change := "saved"
			if d.Deleted {
				change = "deleted"
			}
			return row{number(d.Version), number(d.Revision), when(d.At), d.By, change}
		},
	}.command(a, &cobra.Command{Use: "versions KIND NAME", Short: "List a definition's versions, newest first", Args: cobra.ExactArgs(2)})

	return group("definitions", "Look at saved definitions, roll them back and delete them", list, a.showDefinition(), versions, a.rollback(), a.deleteDefinition())
}

func (a *app) showDefinition() *cobra.Command {
	cmd := &cobra.Command{Use: "show KIND NAME", Short: "Print a definition, with a last line that guards against stale saves", Args: cobra.ExactArgs(2)}
	version := cmd.Flags().Int64("version", 0, "print this version, not the one in force")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := a.call[api.DefinitionDetail](cmd.Context(),
			get(api.Path("definitions", args[0], args[1]), url.Values{"version": {number(*version)}}))
		if err != nil {
			return err
		}
		base := d.Version
		if *version != 0 { // Whoever asks for an old text means it to replace the newest.
			newest, err := a.call[api.List[api.Definition]](cmd.Context(), get(api.Path("definitions", args[0], args[1], "versions"), url.Values{"limit": {"1"}}))
			if err != nil {
				return err
			}
			base = newest.Items[0].Version
		}
		return a.print(d, func() { a.printf("%s%s", d.Source, spec.Stamp(d.Kind, d.Name, base)) })
	}
	return cmd
}

func (a *app) deleteDefinition() *cobra.Command {
	return &cobra.Command{
		Use: "delete KIND NAME", Short: "Take a definition out of force; its live runs finish", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := a.do(cmd.Context(), remove(api.Path("definitions", args[0], args[1]))); err != nil {
				return err
			}
			return a.print(map[string]any{"kind": args[0], "name": args[1], "deleted": true},
				func() { a.printf("Deleted %s %s", args[0], args[1]) })
		},
	}
}

func (a *app) schema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of definitions, for editors", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.Out.Write(spec.Schema())
			return err
		},
	}
}
