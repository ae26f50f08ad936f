package engine

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
)

// flaw is a bug planted around the engine, to show that the simulation would find it.
type flaw struct {
	store  func(simStore) Store
	action func(action.Func) action.Func
	result func(*simulation, *core.Result)
}

type flawedStore struct {
	simStore
	commit func(simStore, *Batch) error
}

func (st flawedStore) Commit(_ context.Context, b *Batch) error { return st.commit(st.simStore, b) }

func flawedCommit(commit func(simStore, *Batch) error) flaw {
	return flaw{store: func(st simStore) Store { return flawedStore{st, commit} }}
}

func TestSimulationFindsPlantedFlaws(t *testing.T) {
	t.Setenv(simSecretVariable, simSecret)
	altered := func(alter func(simStore, *Batch)) flaw {
		return flawedCommit(func(st simStore, b *Batch) error {
			alter(st, b)
			return st.Commit(context.Background(), b)
		})
	}
	for name, c := range map[string]struct {
		flaw
		breaks promise
	}{
		"an answer before the commit": {flawedCommit(func(st simStore, b *Batch) error {
			st.commitLater(b)
			return nil
		}), acceptedIsStored},
		"a new key on retry": {flaw{action: func(do action.Func) action.Func {
			return func(ctx context.Context, call action.Call) (any, error) {
				if call.Attempt > 1 {
					call.IdempotencyKey += fmt.Sprint("/", call.Attempt)
				}
				return do(ctx, call)
			}
		}}, callsKeepTheirKey},
		"no check of the claim's token": {flaw{result: func(s *simulation, result *core.Result) {
			result.Token = s.judge.token(result)
		}}, onlyClaimsReport},
		"no check for a duplicate event": {altered(func(st simStore, b *Batch) {
			for i, w := range b.Writes {
				if w.Key.Table == core.Events {
					b.Writes[i].Version = st.db.rows[w.Key].version
				}
			}
		}), eventsCountOnce},
		"no check of the revision": {altered(func(_ simStore, b *Batch) { b.Revision = -1 }), runsKeepTheirVersion},
		"a lost timer": {altered(func(_ simStore, b *Batch) {
			b.New = slices.DeleteFunc(b.New, func(task core.Task) bool { return task.Lane == core.TimerLane })
		}), tasksAreDerived},
		"a lost audit": {altered(func(_ simStore, b *Batch) { b.Audits = nil }), actsAreAudited},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(1); seed <= 300; seed++ {
				if v := simulate(seed, drawRules(seed), c.flaw, nil, map[string]int{}); v != nil && v.promise == c.breaks {
					t.Logf("seed %d: %s", seed, v.detail)
					return
				}
			}
			t.Errorf("no seed breaks %q", c.breaks)
		})
	}
}
