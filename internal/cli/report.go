package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"baton.example/baton/internal/api"
)

// forEach makes one request for each id.
func (a *app) forEach(ctx context.Context, ids []string, requestFor func(id string) request) (api.Report, error) {
	return tryEach(ids, func(id string) error {
		_, err := a.do(ctx, requestFor(id))
		return err
	})
}

// tryEach goes on after a refusal that concerns only one id.
func tryEach(ids []string, try func(id string) error) (api.Report, error) {
	report := api.NewReport()
	for _, id := range ids {
		err := try(id)
		problem, _ := errors.AsType[*api.Problem](err)
		switch {
		case err == nil:
			report.Done = append(report.Done, id)
		case problem != nil && len(problem.Errors) == 0 && slices.Contains(ownFaults, problem.Status):
			report.Refused = append(report.Refused, api.Refused{ID: id, Reason: problem.Detail})
		default:
			return report, err
		}
	}
	return report, nil
}

var ownFaults = []int{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}

// printReport says what was done, even if err cut the work short.
func (a *app) printReport(verb, noun string, report api.Report, err error) error {
	if err != nil && len(report.Done)+len(report.Refused) == 0 {
		return err
	}
	if err == nil && len(report.Refused) > 0 {
		err = fmt.Errorf("%s: refused for %s", verb, count(len(report.Refused), noun))
	}
	return errors.Join(a.print(report, func() {
		var rows []row
		if report.DryRun {
			a.printf("%s: would be done for %s; nothing was changed", verb, count(len(report.Done), noun))
			for _, id := range report.Done {
				rows = append(rows, row{id, "accepted"})
			}
		} else {
			a.printf("%s: done for %s", verb, count(len(report.Done), noun))
		}
		for i, id := range report.Started {
			rows = append(rows, row{report.Done[i], "started", id})
		}
		for _, refused := range report.Refused {
			rows = append(rows, row{refused.ID, "refused", refused.Reason})
		}
		a.table(rows...)
	}), err)
}
