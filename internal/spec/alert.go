package spec

// Alert is a document of kind alert.
type Alert struct {
	Meta
	Summary      Prose `spec:"summary" doc:"What to tell people. It is passed on in the alert's events."`
	Measure      Text  `spec:"measure,required" enum:"failure_rate,overdue,backlog,inflow,dead_letters" doc:"What to watch."`
	Flow         Name  `spec:"flow" doc:"Only this flow, for failure_rate and inflow."`
	Notification Name  `spec:"notification" doc:"Only this notification, for failure_rate and inflow."`
	Machine      Name  `spec:"machine" doc:"Only this machine, for failure_rate, inflow and overdue."`
	State        Name  `spec:"state" doc:"Only this state of the machine, for inflow and overdue."`
	Lane         Text  `spec:"lane" doc:"Only this lane, for backlog, such as http:api.example.com or timer."`
	Above        Text  `spec:"above" doc:"The threshold: a number, a share such as 5%, or a multiple of the baseline such as 3x."`
	Below        Text  `spec:"below" doc:"The threshold of inflow: a number, or a multiple of the baseline such as 0.5x."`
	Window       Text  `spec:"window" doc:"The whole minutes over which runs, events and dead letters are counted. The default is 5m."`
	Baseline     Text  `spec:"baseline" doc:"How far back the baseline remembers. The default is 24h."`
	For          Text  `spec:"for" doc:"How long the threshold must stay crossed before the alert fires. The default is 0s."`
	MinSample    Int   `spec:"min_sample" min:"1" max:"1000000000" doc:"The fewest things that a rate or a multiple may rest on. The default is 20."`
}
