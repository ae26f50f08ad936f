// Command pgx-driver measures W2 written by hand on PostgreSQL.
package main

import (
	"context"
	"errors"
	"flag"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"baton.example/baton/bench/harness"
)

var stepwise = flag.Bool("stepwise", false, "send BEGIN, four statements and COMMIT one by one, not a single statement")

const schema = `
CREATE TABLE entity  (id text PRIMARY KEY, state text NOT NULL, version int NOT NULL) WITH (fillfactor = 70);
CREATE TABLE request (id text PRIMARY KEY, state text NOT NULL, version int NOT NULL);
CREATE TABLE history (entity text, version int, request text NOT NULL, event text NOT NULL,
	from_state text NOT NULL, to_state text NOT NULL, at timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (entity, version));
CREATE TABLE outbox  (id bigserial PRIMARY KEY, entity text NOT NULL, version int NOT NULL, event text NOT NULL);`

// transition takes the request id, entity, event, expected state and new state.
const transition = `
WITH prior AS (
	SELECT state, version FROM request WHERE id = $1
), moved AS (
	UPDATE entity SET state = $5, version = version + 1
	WHERE id = $2 AND state = $4 AND NOT EXISTS (SELECT FROM prior)
	RETURNING state, version
), deduplicated AS (
	INSERT INTO request SELECT $1, state, version FROM moved
), recorded AS (
	INSERT INTO history SELECT $2, version, $1, $3, $4, state FROM moved
), announced AS (
	INSERT INTO outbox (entity, version, event) SELECT $2, version, $3 FROM moved
)
SELECT state, version FROM moved UNION ALL SELECT state, version FROM prior`

func main() {
	harness.Main(harness.Peer{Name: "pgx", Workloads: harness.Standard(harness.LaunchOnPostgres), App: app})
}

func app(ctx context.Context) error {
	pool, err := harness.OpenPool(ctx)
	if err != nil {
		return err
	}
	if _, err := pool.Exec(ctx, schema); err != nil {
		return err
	}
	keys := make([]string, harness.Entities)
	for i := range keys {
		keys[i] = harness.EntityKey(i)
	}
	if _, err := pool.Exec(ctx, `INSERT INTO entity SELECT unnest($1::text[]), $2, 0`, keys, harness.InitialState); err != nil {
		return err
	}
	apply := applyAtOnce
	if *stepwise {
		apply = applyStepwise
	}
	return harness.Engine{Apply: func(ctx context.Context, t harness.Transition) (harness.Entity, error) {
		edge, err := t.Edge()
		if err != nil {
			return harness.Entity{}, err
		}
		entity, err := apply(ctx, pool, t, edge)
		if errors.Is(err, pgx.ErrNoRows) {
			err = harness.ErrRejected
		}
		return entity, err
	}}.Serve()
}

func applyAtOnce(ctx context.Context, pool *pgxpool.Pool, t harness.Transition, edge harness.Edge) (e harness.Entity, err error) {
	err = pool.QueryRow(ctx, transition, t.RequestID, t.Entity, t.Event, edge.From, edge.To).Scan(&e.State, &e.Version)
	return e, err
}

func applyStepwise(ctx context.Context, pool *pgxpool.Pool, t harness.Transition, edge harness.Edge) (e harness.Entity, err error) {
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		inserted, err := tx.Exec(ctx, `INSERT INTO request SELECT $1, $2, version + 1 FROM entity WHERE id = $3
			ON CONFLICT DO NOTHING`, t.RequestID, edge.To, t.Entity)
		if err != nil {
			return err
		}
		if inserted.RowsAffected() == 0 {
			return tx.QueryRow(ctx, `SELECT state, version FROM request WHERE id = $1`, t.RequestID).Scan(&e.State, &e.Version)
		}
		err = tx.QueryRow(ctx, `UPDATE entity SET state = $1, version = version + 1 WHERE id = $2 AND state = $3
			RETURNING state, version`, edge.To, t.Entity, edge.From).Scan(&e.State, &e.Version)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO history VALUES ($1, $2, $3, $4, $5, $6)`,
			t.Entity, e.Version, t.RequestID, t.Event, edge.From, edge.To)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO outbox (entity, version, event) VALUES ($1, $2, $3)`, t.Entity, e.Version, t.Event)
		return err
	})
	return e, err
}
