package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

const toUsage = "a receiver: a contact's name, FIELD=VALUE pairs such as id=7,phone=13800001111, or JSON"

// readReceivers turns the values of --to into JSON, which is nil if there are none.
func (a *app) readReceivers(values []string) (json.RawMessage, error) {
	var receivers []any
	for _, value := range values {
		switch {
		case strings.HasPrefix(strings.TrimSpace(value), "{"):
			object, err := a.readJSON(value)
			if err != nil {
				return nil, err
			}
			receivers = append(receivers, json.RawMessage(object))
		case strings.Contains(value, "="):
			fields := map[string]string{}
			for pair := range strings.SplitSeq(value, ",") {
				name, text, _ := strings.Cut(pair, "=")
				if name = strings.TrimSpace(name); text == "" || fields[name] != "" {
					return nil, exitf(exitUsage, "--to %s: give each field one value, and repeat --to for each receiver", value)
				}
				fields[name] = strings.TrimSpace(text)
			}
			receivers = append(receivers, fields)
		default:
			receivers = append(receivers, value)
		}
	}
	if receivers == nil {
		return nil, nil
	}
	return encode(receivers), nil
}

func (a *app) notify() *cobra.Command {
	var request api.Rehearsal
	cmd := &cobra.Command{
		Use: "notify NAME [JSON|@FILE|-]", Short: "Send a notification, or preview it", Args: cobra.RangeArgs(1, 2),
		Example: `  baton notify ORDER_TIMEOUT '{"orderId": 7}' --to id=u7,phone=13800001111 --wait`,
	}
	flags := cmd.Flags()
	flags.StringVar(&request.ID, "id", "", "a notification sent again with the same id takes effect once")
	to := flags.StringArray("to", nil, toUsage+"; repeat it for several")
	preview := flags.Bool("preview", false, "show what would be sent, and send nothing")
	outputs := flags.String("outputs", "", "with --preview, the outputs of the chain's own calls by step id: JSON or @FILE")
	wait := flags.Bool("wait", false, "wait for the runs that start, and show them")
	timeout := waitTimeout(flags)
	cmd.MarkFlagsMutuallyExclusive("preview", "wait")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *outputs != "" && !*preview {
			return exitf(exitUsage, "--outputs goes with --preview")
		}
		if request.To, err = a.readReceivers(*to); err != nil {
			return err
		}
		if len(args) > 1 {
			if request.Data, err = a.readJSON(args[1]); err != nil {
				return err
			}
		}
		if *preview {
			return a.preview(cmd.Context(), args[0], request, cmp.Or(*outputs, "{}"))
		}
		accepted, err := a.call[api.Accepted](cmd.Context(), post(api.Path("notifications", args[0]), encode(request.Notification)))
		tell := func() { a.printEvent(accepted) }
		switch {
		case err != nil:
			return err
		case *wait:
			return a.showStarted(cmd.Context(), []api.Accepted{accepted}, tell, time.Now().Add(*timeout))
		}
		return a.print(accepted, tell)
	}
	return cmd
}

func (a *app) preview(ctx context.Context, name string, request api.Rehearsal, outputs string) error {
	text, err := a.readJSON(outputs)
	if err != nil {
		return err
	}
	if json.Unmarshal(text, &request.Outputs) != nil {
		return exitf(exitUsage, "--outputs must be an object from step ids to outputs")
	}
	preview, err := a.call[api.Preview](ctx, post(api.Path("notifications", name, "preview"), encode(request)))
	if err != nil {
		return err
	}
	return a.print(preview, func() {
		for i, m := range preview.Messages {
			if i > 0 {
				a.printf("")
			}
			rows := []row{
				{"Receiver", m.Receiver}, {"Title", m.Title}, {"Body", m.Body},
				{"Route", strings.Join(m.Route, ", ")}, {"Unrouted", m.Unrouted}, {"Stopped", m.Stopped},
			}
			for _, r := range m.Requests {
				rows = append(rows, row{"On " + r.Channel, string(r.With)})
			}
			a.fields(rows...)
		}
	})
}
