package spec

import "baton.example/baton/internal/channel"

// Channel is a document of kind channel.
type Channel struct {
	Meta
	Provider  Text              `spec:"type,required" doc:"The provider, such as smtp, dingtalk or webhook."`
	OnUnknown Text              `spec:"on_unknown" enum:"resend,skip" doc:"What follows a send that may or may not have arrived, unless the provider drops repeats. The default is skip."`
	Rate      Text              `spec:"rate" doc:"At most this many sends across all nodes, such as 20/m. The default is the provider's limit."`
	Settings  []Named[Template] `spec:",rest" doc:"A setting of the provider's."`
}

// refine adds the settings of each type to the schema.
func (Channel) refine(whole, properties object) {
	var types []string
	var cases []object
	for _, provider := range channel.Providers() {
		allowed, required := object{}, []string{}
		for name := range properties {
			allowed[name] = true
		}
		for _, setting := range provider.Settings {
			property := Template{}.schema(nil)
			property["description"] = setting.Doc
			allowed[setting.Name] = property
			if setting.Required {
				required = append(required, setting.Name)
			}
		}
		types = append(types, provider.Type)
		cases = append(cases, when("type", provider.Type, object{"properties": allowed, "required": required, "additionalProperties": false}))
	}
	properties["type"].(object)["enum"] = types
	whole["allOf"] = cases
	delete(whole, "additionalProperties")
}
