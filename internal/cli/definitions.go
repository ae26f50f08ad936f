package cli

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func (a *app) apply() *cobra.Command {
	return &cobra.Command{
		Use:   "apply {FILE|DIR|-}...",
		Short: "Save definitions: all of them, or none",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var body bytes.Buffer
			form := multipart.NewWriter(&body)
			for _, path := range paths {
				if err := a.attach(form, path); err != nil {
					return err
				}
			}
			if err := form.Close(); err != nil {
				return err
			}
			saved, err := call[api.Saved](cmd.Context(), a, request{
				method: http.MethodPut, path: "/definitions", contentType: form.FormDataContentType(), body: body.Bytes(),
			})
			if err != nil {
				return err
			}
			return a.print(saved, func() {
				rows := []row{{"KIND", "NAME", "VERSION", "RESULT"}}
				for _, d := range saved.Definitions {
					result := "unchanged"
					if d.Changed {
						result = "saved"
					}
					rows = append(rows, row{d.Kind, d.Name, number(d.Version), result})
				}
				a.table(rows...)
			})
		},
	}
}

// attach adds the definition files at path to a form.
func (a *app) attach(form *multipart.Writer, path string) error {
	files, err := a.definitionFiles(path)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
	}
	for _, file := range files {
		part, err := form.CreateFormFile("file", file.Name)
		if err != nil {
			return err
		}
		if _, err := part.Write(file.Text); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) definitionFiles(path string) ([]spec.File, error) {
	if path == "-" {
		text, err := io.ReadAll(a.In)
		return []spec.File{{Name: "stdin", Text: text}}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return registry.ReadDir(path)
	}
	text, err := os.ReadFile(path)
	return []spec.File{{Name: path, Text: text}}, err
}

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
			return get(pathOf("definitions", args[0], args[1], "versions"), url.Values{})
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

	return group("definitions", "Look at saved definitions, and delete them", list, a.showDefinition(), versions, a.deleteDefinition())
}

func (a *app) showDefinition() *cobra.Command {
	cmd := &cobra.Command{Use: "show KIND NAME", Short: "Print a definition as it was saved", Args: cobra.ExactArgs(2)}
	version := cmd.Flags().Int64("version", 0, "print this version, not the one in force")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := call[api.DefinitionDetail](cmd.Context(), a,
			get(pathOf("definitions", args[0], args[1]), url.Values{"version": {number(*version)}}))
		if err != nil {
			return err
		}
		return a.print(d, func() { _, _ = io.WriteString(a.Out, escapeLines(d.Source)) })
	}
	return cmd
}

func (a *app) deleteDefinition() *cobra.Command {
	return &cobra.Command{
		Use: "delete KIND NAME", Short: "Take a definition out of force; its live runs finish", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := a.do(cmd.Context(), request{method: http.MethodDelete, path: pathOf("definitions", args[0], args[1])}); err != nil {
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
