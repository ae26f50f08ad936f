package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const (
	defaultAlertWindow = 5 * time.Minute
	defaultBaseline    = 24 * time.Hour
	defaultMinSample   = 20
	longestAlertTime   = 30 * 24 * time.Hour
)

// alertFields lists the fields that only some measures take.
var alertFields = map[program.Measure][]string{
	program.FailureRate: {"above", "window", "flow", "notification", "machine"},
	program.Inflow:      {"below", "window", "flow", "notification", "machine", "state"},
	program.Overdue:     {"above", "machine", "state"},
	program.Backlog:     {"above", "lane"},
	program.DeadLetters: {"above", "window"},
}

var (
	thresholdText = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?)\s*([%％xX×]?)$`)
	laneText      = regexp.MustCompile(`^(timer|[a-z]+:\S+)$`)
)

func (c *compiler) alert(doc *spec.Alert) *program.Alert {
	a := &program.Alert{Header: c.unit.Header, Summary: doc.Summary.Or(""), Measure: program.Measure(doc.Measure.Text)}
	for field, n := range map[string]*spec.Node{
		"above": doc.Above.Node, "below": doc.Below.Node, "window": doc.Window.Node, "lane": doc.Lane.Node,
		"flow": doc.Flow.Node, "notification": doc.Notification.Node, "machine": doc.Machine.Node, "state": doc.State.Node,
	} {
		if takes := alertFields[a.Measure]; n != nil && !slices.Contains(takes, field) {
			c.Add(n.Pos(), "alert", fmt.Sprintf("%s takes no %s", a.Measure, field), "it takes "+strings.Join(takes, ", "))
		}
	}
	c.alertSubject(doc, a)
	a.For, a.Window = c.alertTime(doc.For, 0), c.alertTime(doc.Window, defaultAlertWindow)
	if a.Window == 0 || a.Window%time.Minute != 0 {
		c.Add(doc.Window.Pos(), "duration", "window must be whole minutes", "write one such as 5m or 1h")
	}
	c.threshold(doc, a)
	if a.Measure == program.FailureRate || a.Baseline != 0 {
		a.MinSample = int64(doc.MinSample.Or(defaultMinSample))
	} else if doc.MinSample.Given() {
		c.Add(doc.MinSample.Pos(), "alert", "min_sample is for a failure rate or a multiple of the baseline", "remove it")
	}
	return a
}

func (c *compiler) alertSubject(doc *spec.Alert, a *program.Alert) {
	for kind, name := range []spec.Name{program.FlowKind: doc.Flow, program.MachineKind: doc.Machine, program.NotificationKind: doc.Notification} {
		if !name.Given() {
			continue
		}
		if a.Of != "" {
			c.Add(name.Pos(), "choice", "an alert watches one definition", "keep one of flow, machine and notification")
		}
		a.Kind, a.Of, c.unit.watched = program.Kind(kind), name.Text, []mention{{name.Text, name.Pos()}}
	}
	switch {
	case doc.Lane.Given():
		if a.Of = doc.Lane.Text; !laneText.MatchString(a.Of) {
			c.Add(doc.Lane.Pos(), "alert", spec.Quote(a.Of)+" is not a lane", "write one such as http:api.example.com, channel:sms or timer")
		}
	case doc.State.Given() && !doc.Machine.Given():
		c.Add(doc.State.Pos(), "alert", "state needs a machine", "add machine")
	case doc.State.Given():
		a.State, c.unit.watched = doc.State.Text, append(c.unit.watched, mention{doc.State.Text, doc.State.Pos()})
	case doc.Machine.Given() && a.Measure == program.Inflow:
		c.Add(doc.Machine.Pos(), "alert", "the inflow of a machine is that of one state", "add state")
	}
}

func (c *compiler) threshold(doc *spec.Alert, a *program.Alert) {
	field, given, hint := "above", doc.Above, "write a number such as 100, or a multiple of the baseline such as 3x"
	switch a.Measure {
	case program.Inflow:
		field, given, hint = "below", doc.Below, "write a number above 0, or a multiple of the baseline such as 0.5x"
	case program.FailureRate:
		hint = "write a share under 100%, such as 5%, or a multiple of the baseline such as 3x"
	}
	if !given.Given() {
		c.Add(doc.Measure.Pos(), "alert", fmt.Sprintf("%s needs %s", a.Measure, field), hint)
		return
	}
	parts := thresholdText.FindStringSubmatch(strings.TrimSpace(given.Text))
	valid := parts != nil
	if valid {
		a.Limit, _ = strconv.ParseFloat(parts[1], 64) // The pattern has checked it.
		switch parts[2] {
		case "":
			valid = a.Measure != program.FailureRate || a.Limit < 1
		case "%", "％":
			a.Limit /= 100
			valid = a.Measure == program.FailureRate && a.Limit < 1
		default:
			a.Baseline = c.alertTime(doc.Baseline, defaultBaseline)
			valid = a.Limit != 1 && (a.Limit < 1) == (a.Measure == program.Inflow)
		}
	}
	switch {
	case !valid || a.Measure == program.Inflow && a.Limit == 0:
		c.Add(given.Pos(), "alert", fmt.Sprintf("%s is no threshold for %s", spec.Quote(given.Text), a.Measure), hint)
	case doc.Baseline.Given() && a.Baseline < time.Minute:
		c.Add(doc.Baseline.Pos(), "alert", "baseline must be at least 1m, and is for a threshold such as 3x", "")
	}
}

func (c *compiler) alertTime(t spec.Text, fallback time.Duration) time.Duration {
	if !t.Given() {
		return fallback
	}
	d, err := expr.Duration(t.Text)
	if err != nil || d > longestAlertTime {
		c.Add(t.Pos(), "duration", spec.Quote(t.Text)+" is not a duration of up to 30d", "write one such as 5m or 24h")
		return fallback
	}
	return d
}

// checkAlert refuses an alert on what does not exist, which would never fire.
func (l *linker) checkAlert(u *Unit) {
	alert, ok := u.Program.(*program.Alert)
	if !ok || len(u.watched) == 0 {
		return
	}
	switch subject := u.watched[:1]; alert.Kind {
	case program.FlowKind:
		l.checkMentions("flow", subject, l.catalog.Flows)
	case program.NotificationKind:
		l.checkMentions("notification", subject, l.catalog.Notifications)
	case program.MachineKind:
		l.checkMentions("machine", subject, l.catalog.Machines)
		if m := l.catalog.Machines[alert.Of]; m != nil && alert.State != "" && m.States[alert.State] == nil {
			l.Unknown(u.watched[1].pos, "state", alert.State, maps.Keys(m.States))
		}
	}
}
