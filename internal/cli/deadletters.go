package cli

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

func (a *app) deadLetters() *cobra.Command {
	list := listing[api.DeadLetter]{
		request: at("/dead-letters"),
		header:  row{"ID", "AT", "SOURCE", "TYPE", "MISSED BY", "REASON"},
		row: func(letter api.DeadLetter) row {
			return row{letter.ID, when(letter.At), brief(letter.Source), brief(letter.Type), brief(missedBy(letter)), brief(letter.Reason)}
		},
	}.command(a, &cobra.Command{Use: "list", Short: "List dead letters, newest first"})
	return group("dead-letters", "Deal with input that nothing could take", list, a.showDeadLetter(),
		a.settleLetters("replay", "Offer dead letters again to what missed them"), a.settleLetters("discard", "Delete dead letters"))
}

func missedBy(letter api.DeadLetter) string {
	var consumers []string
	for _, consumer := range letter.Consumers {
		consumers = append(consumers, consumer.Kind+" "+consumer.Name)
	}
	return strings.Join(consumers, ", ")
}

func (a *app) showDeadLetter() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a dead letter with what it holds", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			letter, err := a.call[api.DeadLetterDetail](cmd.Context(), get(api.Path("dead-letters", args[0]), nil))
			if err != nil {
				return err
			}
			rows := []row{
				{"Dead letter", letter.ID}, {"At", when(letter.At)}, {"Source", letter.Source}, {"Type", letter.Type},
				{"Reason", letter.Reason}, {"Missed by", missedBy(letter.DeadLetter)},
				{"Event", letter.EventID}, {"Payload", string(letter.Payload)},
			}
			if raw := letter.Raw; raw != nil {
				rows = append(rows, row{"Envelope", string(raw.Envelope)}, row{"Body", strconv.Quote(string(raw.Body))})
			}
			return a.print(letter, func() { a.fields(rows...) })
		},
	}
}

// lettersInRequest share a commit. More would gain little, and keep other senders waiting.
const lettersInRequest = 200

func (a *app) settleLetters(verb, short string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " {ID... | --all}", Short: short}
	all := cmd.Flags().Bool("all", false, "every dead letter, oldest first")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if (len(ids) > 0) == *all {
			return errors.New("choose dead letters either by their ids, or with --all")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if *all {
			for page, err := range a.pages[api.DeadLetter](cmd.Context(), get("/dead-letters", url.Values{}), "", 0) {
				if err != nil {
					return err
				}
				for _, letter := range page.Items {
					ids = append(ids, letter.ID)
				}
			}
			slices.Reverse(ids)
		}
		report := api.NewReport()
		for some := range slices.Chunk(ids, lettersInRequest) {
			part, err := a.call[api.Report](cmd.Context(), post(api.Path("dead-letters", verb), encode(api.LetterIDs{IDs: some})))
			if err != nil {
				return a.printReport(verb, "dead letter", report, err)
			}
			report.Done, report.Refused = append(report.Done, part.Done...), append(report.Refused, part.Refused...)
		}
		return a.printReport(verb, "dead letter", report, nil)
	}
	return cmd
}
