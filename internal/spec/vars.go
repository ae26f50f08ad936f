package spec

// Vars is a document of kind vars.
type Vars struct {
	Meta
	Values Object `spec:"values,required" doc:"Constants that expressions read as vars.NAME. All vars documents share one namespace."`
}
