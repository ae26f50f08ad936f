package secret

import "baton.example/baton/internal/expr"

// Render returns the text of a template that reads only vars and secrets, such
// as a broker's URL or a hook's token. The result must not be stored or shown.
func (s *Source) Render(template *expr.Template, vars map[string]any) (string, error) {
	sealed, err := template.Seal(&expr.Env{expr.Vars: vars})
	if err != nil {
		return "", err
	}
	value, err := expr.Unseal(sealed.Value, sealed.Splices, s.Lookup)
	if err != nil {
		return "", err
	}
	return expr.Text(value)
}
