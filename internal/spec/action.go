package spec

// Action is a document of kind action. Announcing an action saves one.
type Action struct {
	Meta
	With Object `spec:"with" doc:"A JSON Schema for the with of the steps that do this action."`
}
