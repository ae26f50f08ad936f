package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/backtest"
)

func (a *app) backtest() *cobra.Command {
	cmd := &cobra.Command{Use: "backtest {FILE|DIR|-}...", Short: "Replay stored events through a draft, and say what would have differed", Args: cobra.MinimumNArgs(1)}
	cmd.Flags().String("since", "7d", "how far back to begin: a duration or a time")
	cmd.Flags().Int("examples", 5, "examples in each group")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		files, err := a.filesAt(paths)
		if err != nil {
			return err
		}
		r := upload(http.MethodPost, "/backtests", files)
		r.query, r.stream = queryOf(cmd, "since", "examples"), bytes.NewReader(r.body)
		report, err := a.followBacktest(cmd.Context(), r)
		if err != nil {
			return err
		}
		return a.print(report, func() { a.printBacktest(report) })
	}
	return cmd
}

func (a *app) followBacktest(ctx context.Context, r request) (*backtest.Findings, error) {
	response, err := a.roundTrip(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body) // What was cut short is reported as not Baton's.
		return nil, problemOf(response, body)
	}
	for lines := json.NewDecoder(response.Body); ; {
		var line api.BacktestLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return nil, exitf(exitUnavailable, "the server's answer was cut short: %w", err)
		case line.Problem != nil:
			return nil, line.Problem
		case line.Report != nil:
			return line.Report, nil
		case line.Progress != nil:
			a.notef("Read %s, up to %s", count(line.Progress.Events, "event"), when(line.Progress.At))
		}
	}
}

func (a *app) printBacktest(report *backtest.Findings) {
	a.printf("Replayed %d of %s since %s.", report.Replayed, count(report.Events, "event"), when(report.Since))
	for _, g := range report.Groups {
		a.printf("\n%s", g.Summary)
		rows := []row{{"  before:", pathText(g.Before)}, {"  after:", pathText(g.After)}}
		for _, e := range g.Examples {
			var parts []string
			for _, part := range []row{{"key", e.Key}, {"run", e.Run}, {"event", e.Event.ID}} {
				if part[1] != "" {
					parts = append(parts, part[0]+" "+brief(part[1]))
				}
			}
			rows = append(rows, row{"  such as:", cmp.Or(strings.Join(parts, ", "), when(e.At))})
		}
		a.table(rows...)
	}
	rows := []row{{"KIND", "NAME", "COMPARED", "CHANGED", "UNDECIDED"}}
	for _, t := range report.Totals {
		rows = append(rows, row{t.Kind, t.Name, backtest.Amount(t.Count, t.Unit), number(t.Changed), number(t.Undecided)})
	}
	if a.printf(""); len(rows) > 1 {
		a.table(rows...)
	}
	switch letters := report.DeadLetters; {
	case letters.Before != letters.After:
		a.printf("There would be %s, not %d.", count(letters.After, "dead letter"), letters.Before)
	case report.Changed+report.Undecided > 0:
	case len(report.NotJudged) > 0:
		a.printf("No difference in what was replayed.")
	default:
		a.printf("No difference.")
	}
	if len(report.NotJudged) > 0 {
		a.printf("Not judged, as no replay goes through them: the changes to %s.", strings.Join(report.NotJudged, ", "))
	}
}

func pathText(o *backtest.Outcome) string {
	if o == nil {
		return "(none)"
	}
	return strings.TrimSpace(strings.Join(o.Path, " > ") + " [" + o.End + "]")
}
