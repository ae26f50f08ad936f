package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

// outcomes explains why a message was not sent, by what a notification would do about it.
var outcomes = map[string]string{
	"throttled": "the provider asks for fewer messages; a notification would wait and try again",
	"retry":     "the trouble may pass; a notification would try again",
	"permanent": "it was refused, and would be again; check the channel's settings and the receiver",
	"unknown":   "no clear answer came, so the message may or may not have gone out",
}

func (a *app) channel() *cobra.Command {
	cmd := &cobra.Command{Use: "test NAME", Short: "Send one real message on a channel, and explain any refusal", Args: cobra.ExactArgs(1)}
	to := cmd.Flags().StringArray("to", nil, toUsage)
	with := cmd.Flags().String("with", "", "overrides, such as an SMS template and its params: JSON, @FILE or -")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var test api.ChannelTest
		if test.To, err = a.readReceivers(*to); err != nil {
			return err
		}
		if *with != "" {
			if test.With, err = a.readJSON(*with); err != nil {
				return err
			}
		}
		tested, err := a.call[api.Tested](cmd.Context(), post(api.Path("channels", args[0], "test"), encode(test)))
		if err != nil {
			return err
		}
		if meaning, failed := outcomes[tested.Outcome]; failed {
			err = fmt.Errorf("%s: %s", args[0], meaning)
		}
		return errors.Join(a.print(tested, func() {
			a.fields(row{"Outcome", tested.Outcome}, row{"Detail", tested.Detail}, row{"Output", string(tested.Output)})
		}), err)
	}
	return group("channel", "Try out channels", cmd)
}
