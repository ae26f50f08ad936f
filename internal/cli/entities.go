package cli

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/expr"
)

func (a *app) entities() *cobra.Command {
	machines := listing[api.Machine]{
		request: at("/machines"),
		header:  row{"MACHINE", "VERSION", "STATES"},
		row:     func(m api.Machine) row { return row{m.Name, number(m.Version), brief(strings.Join(m.States, ", "))} },
	}.command(a, &cobra.Command{Use: "machines", Short: "List the machines"})
	bulk := &cobra.Command{
		Use: "import MACHINE FILE|-", Short: "Create entities from JSON Lines of {key, type, data, id}", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importFile(cmd.Context(), api.Path("imports", "machines", args[0]), args[1])
		},
	}
	erase := &cobra.Command{
		Use: "delete MACHINE KEY...", Short: "Delete entities with their history and runs", Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.forEach(cmd.Context(), args[1:], func(key string) request { return remove(api.Path("machines", args[0], key)) })
			return a.printReport("delete", "key", report, err)
		},
	}
	return group("entities", "Find and move the orders, tickets and other entities of machines",
		machines, a.listEntities(), a.showEntity(), a.sendToEntity(), a.countEntities(), bulk, erase)
}

func (a *app) listEntities() *cobra.Command {
	cmd := &cobra.Command{Use: "list MACHINE", Short: "List entities, newest first", Args: cobra.ExactArgs(1)}
	cmd.Flags().String("state", "", "only those in this state, or in one inside it")
	cmd.Flags().String("view", "", "only those whose state has this name for an audience, as AUDIENCE:NAME")
	cmd.Flags().Bool("overdue", false, "only those that are overdue")
	return listing[api.Entity]{
		request: func(args []string) request {
			return get(api.Path("machines", args[0]), queryOf(cmd, "state", "view", "overdue"))
		},
		header: row{"KEY", "STATE", "LABEL", "SINCE", "OVERDUE"},
		row: func(e api.Entity) row {
			return row{brief(e.Key), strings.Join(e.Path, "/"), e.Label, when(e.Since), yes(e.Overdue)}
		},
	}.command(a, cmd)
}

func (a *app) showEntity() *cobra.Command {
	cmd := &cobra.Command{Use: "show MACHINE KEY", Short: "Show an entity with its newest history", Args: cobra.ExactArgs(2)}
	all := cmd.Flags().Bool("all", false, "show the whole history, not only the last 100 entries")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r := get(api.Path("machines", args[0], args[1]), url.Values{"newest": {"true"}})
		if *all {
			r.query = url.Values{"limit": {number(api.MaxLimit)}}
		}
		var history []api.Move
		for {
			e, err := a.call[api.EntityDetail](cmd.Context(), r)
			if err != nil {
				return err
			}
			if history = append(history, e.History...); e.Next == "" || !*all {
				e.History = history
				return a.print(e, func() { a.printEntity(e) })
			}
			r.query.Set("cursor", string(e.Next))
		}
	}
	return cmd
}

func (a *app) printEntity(e api.EntityDetail) {
	var views, timers, held []string
	for _, audience := range slices.Sorted(maps.Keys(e.Views)) {
		views = append(views, audience+":"+e.Views[audience])
	}
	for _, timer := range e.Timers {
		timers = append(timers, timer.Kind+" of "+timer.State+" at "+when(timer.At))
	}
	for _, event := range e.Held {
		held = append(held, event.Type)
	}
	a.fields(
		row{"Key", e.Key}, row{"State", strings.Join(e.Path, "/")}, row{"Label", e.Label}, row{"Views", strings.Join(views, ", ")},
		row{"Since", when(e.Since)}, row{"Overdue", yes(e.Overdue)}, row{"Timers", strings.Join(timers, "; ")},
		row{"Held", brief(strings.Join(held, ", "))}, row{"Allowed", strings.Join(e.Allowed, ", ")},
		row{"Run", e.Run}, row{"Blocked by", e.BlockedBy}, row{"Data", brief(string(e.Data))},
	)
	rows := []row{{"AT", "EVENT", "OUTCOME", "FROM", "TO", "BY", "RUN", "DETAIL"}}
	for _, m := range e.History {
		rows = append(rows, row{when(m.At), m.Event, m.Outcome, m.From, m.To, brief(cmp.Or(m.By, m.Source)), m.Run, brief(cmp.Or(m.Reason, string(m.Set)))})
	}
	a.printf("")
	a.table(rows...)
	if e.Next != "" {
		a.notef("There is older history: add --all.")
	}
}

func (a *app) sendToEntity() *cobra.Command {
	var event api.EntityEvent
	cmd := &cobra.Command{
		Use: "send MACHINE KEY TYPE [JSON|@FILE|-]", Short: "Send an event to an entity", Args: cobra.RangeArgs(3, 4),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if event.Type = args[2]; len(args) > 3 {
				if event.Data, err = a.readJSON(args[3]); err != nil {
					return err
				}
			}
			moved, err := a.call[api.Moved](cmd.Context(), post(api.Path("machines", args[0], args[1]), encode(event)))
			if err != nil {
				return err
			}
			return a.print(moved, func() {
				a.fields(row{"State", strings.Join(moved.Path, "/")}, row{"Deferred", yes(moved.Deferred)},
					row{"Run", moved.Run}, row{"Data", brief(string(moved.Data))})
			})
		},
	}
	cmd.Flags().StringVar(&event.ID, "id", "", "the event's id; an event sent again with the same id takes effect once")
	return cmd
}

func (a *app) countEntities() *cobra.Command {
	cmd := &cobra.Command{Use: "counts MACHINE", Short: "Count entities by state, with their traffic over some time", Args: cobra.ExactArgs(1)}
	cmd.Flags().String("since", "24h", "a time, or a duration before --until")
	cmd.Flags().String("until", "", "a time; now unless given")
	cmd.Flags().String("bucket", "", "also show the traffic in buckets of this length, such as 1h")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		counts, err := a.call[api.Counts](cmd.Context(), get(api.Path("counts", args[0]), queryOf(cmd, "since", "until", "bucket")))
		if err != nil {
			return err
		}
		return a.print(counts, func() {
			rows := []row{{"STATE", "LABEL", "ENTITIES", "OVERDUE", "IN", "OUT", "MEAN STAY", "REJECTED"}}
			for _, c := range counts.States {
				indent := strings.Repeat("  ", len(c.Path)-1)
				rows = append(rows, append(row{indent + c.State, c.Label, number(c.Entities), number(c.Overdue)}, traffic(c.Traffic)...))
				for _, bucket := range c.Buckets {
					rows = append(rows, append(row{indent + "  " + when(bucket.At), "", "", ""}, traffic(bucket.Traffic)...))
				}
			}
			a.table(rows...)
			a.notef("Traffic is from %s to %s.", when(counts.Since), when(counts.Until))
		})
	}
	return cmd
}

func traffic(t api.Traffic) row {
	mean, stay := time.Duration(t.MeanMS)*time.Millisecond, ""
	if mean > time.Minute {
		mean = mean.Round(time.Second)
	}
	if t.Out > 0 {
		stay = expr.FormatDuration(mean)
	}
	return row{number(t.In), number(t.Out), stay, number(t.Rejected)}
}
