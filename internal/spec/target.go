package spec

// Target is a document of kind target.
type Target struct {
	Meta
	Host        Text `spec:"host,required" doc:"The host that the limits apply to, with its port unless that is the default."`
	Concurrency Int  `spec:"concurrency" min:"1" max:"100000" doc:"At most this many calls at once from one node. The default is 64."`
	Rate        Text `spec:"rate" doc:"At most this many calls from one node, such as 100/s or 20/m."`
}
