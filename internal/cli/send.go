package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

// batchBytes is where a batch is closed, well below the server's default limit on a request.
const batchBytes = 1 << 20

func (a *app) send() *cobra.Command {
	var (
		event   api.Event
		file    string
		batch   uint
		wait    bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "send {TYPE [JSON|@FILE|-] | --file FILE}",
		Short: "Send events",
		Example: `  baton send order.created '{"orderId": 7}' --id order-7 --wait
  baton send --file events.jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 || (len(args) == 0) == (file == "") {
				return errors.New("give an event's type and, in quotes, its data; or else --file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var accepted []api.Accepted
			if file != "" {
				accepted, err = a.sendFile(cmd.Context(), file, int(batch))
			} else {
				accepted, err = a.sendOne(cmd.Context(), event, args)
			}
			if err != nil {
				return err
			}
			value, tell := any(accepted), func() { a.printBatch(accepted) }
			if file == "" {
				value, tell = accepted[0], func() { a.printEffects(cmd.Context(), accepted[0], event.Source) }
			}
			if wait {
				return a.showStarted(cmd.Context(), accepted, tell, time.Now().Add(timeout))
			}
			return a.print(value, tell)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&event.ID, "id", "", "the event's id; an event sent again with the same id takes effect once")
	flags.StringVar(&event.Source, "source", "", "the event's source, within which its id is unique")
	flags.StringVarP(&file, "file", "f", "", "send whole events: one, an array or JSON Lines; - is the standard input")
	flags.UintVar(&batch, "batch", 500, "events in one request, with --file")
	flags.BoolVar(&wait, "wait", false, "wait for the runs that start, and show them")
	flags.DurationVar(&timeout, "timeout", time.Minute, "how long --wait waits")
	cmd.MarkFlagsMutuallyExclusive("file", "id")
	cmd.MarkFlagsMutuallyExclusive("file", "source")
	return cmd
}

func (a *app) sendOne(ctx context.Context, event api.Event, args []string) (_ []api.Accepted, err error) {
	event.Type = args[0]
	if len(args) > 1 {
		if event.Data, err = a.readJSON(args[1]); err != nil {
			return nil, err
		}
	}
	accepted, err := call[api.Accepted](ctx, a, post("/events", encode(event)))
	return []api.Accepted{accepted}, err
}

// sendFile reads the whole file first, so that nothing is sent of one that is not JSON.
func (a *app) sendFile(ctx context.Context, name string, batch int) ([]api.Accepted, error) {
	text, err := a.readText(name)
	if err != nil {
		return nil, err
	}
	events, err := splitEvents(name, text)
	if err != nil {
		return nil, err
	}
	all := make([]api.Accepted, 0, len(events))
	for len(events) > 0 {
		body, n := append([]byte{'['}, events[0].json...), 1
		for ; n < min(len(events), batch) && len(body)+len(events[n].json) < batchBytes; n++ {
			body = append(append(body, ','), events[n].json...)
		}
		accepted, err := call[[]api.Accepted](ctx, a, post("/events", append(body, ']')))
		if err != nil {
			return nil, fmt.Errorf("%s: the batch from line %d failed, with %s sent before it: %w",
				name, events[0].line, count(len(all), "event"), err)
		}
		all, events = append(all, accepted...), events[n:]
	}
	return all, nil
}

// delivered is an error if any of the events became a dead letter.
func delivered(accepted []api.Accepted) error {
	for _, event := range accepted {
		if len(event.DeadLetters) > 0 {
			return exitf(exitRunUnsuccessful, "event %s became a dead letter", event.ID)
		}
	}
	return nil
}

// showStarted waits for the runs that some events started, and shows each after what tell prints.
func (a *app) showStarted(ctx context.Context, accepted []api.Accepted, tell func(), deadline time.Time) error {
	runs := []api.RunDetail{}
	seen := map[string]bool{}
	for _, event := range accepted {
		for _, id := range event.Runs {
			if seen[id] {
				continue
			}
			seen[id] = true
			run, err := a.fetchRun(ctx, id, deadline)
			if err != nil {
				return fmt.Errorf("run %s started, but cannot be shown: %w", id, err)
			}
			runs = append(runs, run)
		}
	}
	return errors.Join(a.print(map[string]any{"events": accepted, "runs": runs}, func() {
		tell()
		for _, run := range runs {
			a.printf("")
			a.printRun(run)
		}
	}), delivered(accepted), verdict(runs...))
}
