package telemetry

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/rabbitmq"
	"baton.example/baton/internal/store"
)

const (
	// CountLimit is where a gauge that counts rows stops.
	CountLimit = 10_000
	// scrapeTimeout is under Prometheus's default, so that a database that hangs is reported and loses no other series.
	scrapeTimeout = 5 * time.Second
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// gauges are read at each scrape: some from this node, and the rest, which every node gives alike, from the database.
type gauges struct {
	*Recorder
	node    func() engine.Status
	brokers func() []rabbitmq.Status
}

// Handler serves the metrics. Call it once.
func (r *Recorder) Handler(node func() engine.Status, brokers func() []rabbitmq.Status) http.Handler {
	r.metrics.registry.MustRegister(gauges{r, node, brokers})
	return promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{})
}

// Describe implements prometheus.Collector. Sending nothing spares the registry a collection at the start.
func (gauges) Describe(chan<- *prometheus.Desc) {}

type sink chan<- prometheus.Metric

func (s sink) set(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	node := g.node()
	collectLanes(out, node.Lanes)
	connected := gauge("baton_broker_connected", "Whether this node is connected to a broker.", "broker")
	for _, broker := range g.brokers() {
		sink(out).set(connected, oneIf(broker.Connected), broker.Name)
	}
	err := cmp.Or(g.collectBacklogs(ctx, out), g.collectStates(ctx, out), g.collectPiles(ctx, out), g.collectAlerts(ctx, out))
	sink(out).set(gauge("baton_storage_up", "Whether this node can use the database."), oneIf(err == nil && node.Storage == nil))
}

// laneLabel escapes nothing but what Prometheus refuses.
func laneLabel(lane string) string { return strings.ToValidUTF8(lane, "\uFFFD") }

func collectLanes(out sink, lanes []engine.LaneStatus) {
	// Open breakers come first, so that the cap does not hide them.
	lanes = slices.SortedStableFunc(slices.Values(lanes), func(a, b engine.LaneStatus) int { return cmp.Compare(oneIf(b.Open), oneIf(a.Open)) })
	calls, open := map[string]float64{}, map[string]float64{}
	for i, lane := range lanes {
		label := laneLabel(lane.Name)
		if i >= maxLanes {
			label = overflow
		}
		calls[label], open[label] = calls[label]+float64(lane.InFlight), max(open[label], oneIf(lane.Open))
	}
	inFlight := gauge("baton_lane_calls", "Calls that this node has in flight.", "lane")
	breaker := gauge("baton_lane_breaker_open", "Whether a lane's circuit breaker is open on this node.", "lane")
	for label := range calls {
		out.set(inFlight, calls[label], label)
		out.set(breaker, open[label], label)
	}
}

func (g gauges) collectBacklogs(ctx context.Context, out sink) error {
	tasks := gauge("baton_lane_backlog", "Runs whose work in a lane is due and has not begun, up to 10,000.", "lane")
	age := gauge("baton_lane_backlog_age_seconds", "How long the oldest of them has been due.", "lane")
	now := core.TimeOf(time.Now())
	backlogs, err := g.Store.Backlogs(ctx, now, CountLimit)
	if err != nil {
		return err
	}
	for _, b := range backlogs {
		out.set(tasks, float64(b.Tasks), laneLabel(b.Lane))
		out.set(age, seconds(now-b.Oldest), laneLabel(b.Lane))
	}
	return nil
}

func (g gauges) collectStates(ctx context.Context, out sink) error {
	machines, counts := g.Catalog().Machines, map[state]core.Count{}
	for _, name := range slices.Sorted(maps.Keys(machines)) {
		totals, err := g.Store.Totals(ctx, name)
		if err != nil {
			return err
		}
		for _, total := range totals {
			leaf := core.In(machines[name], total.State)
			if leaf == nil {
				continue
			}
			key := state{name, leaf.Name}
			if _, known := counts[key]; !known && len(counts) >= maxStates {
				key = state{overflow, overflow}
			}
			total.Add(counts[key])
			counts[key] = total.Count
		}
	}
	entities := gauge("baton_state_entities", "Entities in an innermost state.", "machine", "state")
	overdue := gauge("baton_state_overdue", "Those of them that are overdue.", "machine", "state")
	for key, count := range counts {
		out.set(entities, float64(count.Entities), key.machine, key.name)
		out.set(overdue, float64(count.Overdue), key.machine, key.name)
	}
	return nil
}

func (g gauges) collectPiles(ctx context.Context, out sink) error {
	waiting := gauge("baton_needs_person", "Things that wait for a person, up to 10,000.", "what")
	for what, filter := range map[string]store.RunFilter{
		"failed": {Status: core.Failed}, "approvals": {Awaits: core.Approval}, "unanswered": {Awaits: core.Acknowledgement},
	} {
		count, err := g.Store.CountRuns(ctx, filter, CountLimit)
		if err != nil {
			return err
		}
		out.set(waiting, float64(count), what)
	}
	count, err := g.Store.CountDeadLetters(ctx, CountLimit)
	if err == nil {
		out.set(waiting, float64(count), "dead_letters")
	}
	return err
}

func (g gauges) collectAlerts(ctx context.Context, out sink) error {
	firing := gauge("baton_alert_firing", "Whether an alert of Baton's own is firing.", "alert")
	alarms, err := g.Store.Alarms(ctx)
	for _, alarm := range alarms {
		out.set(firing, oneIf(alarm.Fired != 0), alarm.Name)
	}
	return err
}
