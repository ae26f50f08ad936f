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
		timeout *time.Duration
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
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if file == "" {
				accepted, err := a.sendOne(ctx, event, args)
				if err != nil {
					return err
				}
				tell := func() { a.printEffects(ctx, accepted, event.Source) }
				if wait {
					return a.showStarted(ctx, []api.Accepted{accepted}, tell, time.Now().Add(*timeout))
				}
				return a.print(accepted, tell)
			}
			var sent tally
			kept, answers := []api.Accepted{}, jsonArray[api.Accepted]{out: a.Out}
			err := a.sendFile(ctx, file, int(batch), func(accepted []api.Accepted) error {
				if sent.add(accepted); wait {
					kept = append(kept, accepted...)
				} else if a.json {
					return answers.add(accepted)
				}
				return nil
			})
			switch {
			case err != nil:
				return err
			case wait:
				return a.showStarted(ctx, kept, func() { a.printTally(sent) }, time.Now().Add(*timeout))
			case a.json:
				return answers.end("\n")
			}
			a.printTally(sent)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&event.ID, "id", "", "the event's id; an event sent again with the same id takes effect once")
	flags.StringVar(&event.Source, "source", "", "the event's source, within which its id is unique")
	flags.StringVarP(&file, "file", "f", "", "send whole events: one, an array or JSON Lines; - is the standard input")
	flags.UintVar(&batch, "batch", 500, "events in one request, with --file")
	flags.BoolVar(&wait, "wait", false, "wait for the runs that start, and show them")
	timeout = waitTimeout(flags)
	cmd.MarkFlagsMutuallyExclusive("file", "id")
	cmd.MarkFlagsMutuallyExclusive("file", "source")
	return cmd
}

func (a *app) sendOne(ctx context.Context, event api.Event, args []string) (accepted api.Accepted, err error) {
	event.Type = args[0]
	if len(args) > 1 {
		if event.Data, err = a.readJSON(args[1]); err != nil {
			return accepted, err
		}
	}
	return a.call[api.Accepted](ctx, post("/events", encode(event)))
}

// sendFile reads a file twice, so that nothing is sent of one that is not JSON. It hands on the answer to each batch.
func (a *app) sendFile(ctx context.Context, name string, batch int, take func([]api.Accepted) error) error {
	return a.withEventFile(name, func(file eventFile) error {
		for _, err := range file.events() {
			if err != nil {
				return err
			}
		}
		return a.sendBatches(ctx, file, batch, take)
	})
}

func (a *app) sendBatches(ctx context.Context, file eventFile, batch int, take func([]api.Accepted) error) error {
	var (
		body       []byte
		first      fileEvent
		held, sent int
	)
	flush := func() error {
		accepted, err := a.call[[]api.Accepted](ctx, post("/events", append(body, ']')))
		if err != nil {
			return fmt.Errorf("%s: the batch from line %d failed, with %s sent before it: %w", file.name, file.lineOf(first), count(sent, "event"), err)
		}
		body, held, sent = nil, 0, sent+held
		return take(accepted)
	}
	for event, err := range file.events() {
		if err != nil { // The file has changed since it was checked.
			return fmt.Errorf("%w, with %s sent before it", err, count(sent, "event"))
		}
		if held > 0 && (held >= batch || len(body)+len(event.json) >= batchBytes) {
			if err := flush(); err != nil {
				return err
			}
		}
		separator := byte(',')
		if held == 0 {
			separator, first = '[', event
		}
		body, held = append(append(body, separator), event.json...), held+1
	}
	if held == 0 {
		return nil
	}
	return flush()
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
