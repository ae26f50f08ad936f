-- Users' text is bytea throughout, because text refuses NUL and invalid UTF-8.

CREATE TABLE events (
    seq      bigint PRIMARY KEY,
    version  bigint NOT NULL,
    identity bytea NOT NULL UNIQUE,
    body     bytea NOT NULL
);

-- A run that ends moves from a small table that churns to one that is written once.
CREATE TABLE runs (
    id      bigint NOT NULL,
    -- Lists go by this copy of the id. With no column in common, the planner can
    -- take neither a list's index to find an id, nor the primary key to make a list.
    place   bigint GENERATED ALWAYS AS (id) STORED,
    version bigint NOT NULL,
    status  bigint NOT NULL,
    name    bytea NOT NULL,
    keyed   bytea, -- the business key and then the name
    body    bytea NOT NULL
) PARTITION BY RANGE (status);
-- Spare room lets an update that keeps the status stay on its page and leave the indexes alone.
-- It must be over half a page, because neighbours are updated in the same transaction.
CREATE TABLE live_runs PARTITION OF runs (PRIMARY KEY (id)) FOR VALUES FROM (MINVALUE) TO (5)
    WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);
CREATE TABLE ended_runs PARTITION OF runs (PRIMARY KEY (id)) FOR VALUES FROM (5) TO (MAXVALUE);
CREATE INDEX runs_by_name ON runs (name, status, place);
CREATE INDEX runs_by_keyed ON runs (keyed, status, place) WHERE keyed IS NOT NULL;

CREATE TABLE entities (
    id       bigint NOT NULL,
    version  bigint NOT NULL,
    status   bigint NOT NULL,
    identity bytea PRIMARY KEY,
    name     bytea NOT NULL, -- the machine and the state
    body     bytea NOT NULL
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX entities_by_name ON entities (name, status, id);

-- Minute 0 holds the totals.
CREATE TABLE counts (
    minute   bigint NOT NULL,
    entered  bigint NOT NULL,
    exited   bigint NOT NULL,
    spent_ms bigint NOT NULL,
    entities bigint NOT NULL,
    overdue  bigint NOT NULL,
    rejected bigint NOT NULL,
    machine  bytea NOT NULL,
    state    bytea NOT NULL,
    PRIMARY KEY (machine, minute, state)
) WITH (fillfactor = 50);

CREATE TABLE stats (
    minute       bigint NOT NULL,
    alerted      bigint NOT NULL,
    started      bigint NOT NULL,
    succeeded    bigint NOT NULL,
    failed       bigint NOT NULL,
    undone       bigint NOT NULL,
    cancelled    bigint NOT NULL,
    suppressed   bigint NOT NULL,
    expired      bigint NOT NULL,
    took_ms      bigint NOT NULL,
    events       bigint NOT NULL,
    duplicates   bigint NOT NULL,
    dead_letters bigint NOT NULL,
    subject      bytea NOT NULL, -- the kind and the name of a definition, or empty for intake
    PRIMARY KEY (minute, subject, alerted)
) WITH (fillfactor = 70);

CREATE TABLE pages (
    run  bigint NOT NULL,
    n    bigint NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (run, n)
);

CREATE TABLE dead_letters (
    id      bigint PRIMARY KEY,
    version bigint NOT NULL,
    body    bytea NOT NULL
);

CREATE TABLE cells (
    family  bigint NOT NULL,
    n       bigint NOT NULL,
    version bigint NOT NULL,
    name    bytea NOT NULL,
    body    bytea NOT NULL,
    PRIMARY KEY (family, name, n)
) WITH (fillfactor = 70);

-- Dead rows gather at the head of each lane, where every search starts. So vacuum
-- goes by their number, however many live ones sleep behind them, and never
-- takes the exclusive lock that shrinking the file needs.
CREATE TABLE tasks (
    due        bigint NOT NULL,
    holder     bigint,
    held_until timestamptz,
    lane       bytea NOT NULL,
    owner      bytea NOT NULL,
    full_lane  bytea, -- set only when lane had to be shortened
    full_owner bytea,
    PRIMARY KEY (lane, due, owner)
) WITH (
    fillfactor = 80,
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_index_cleanup = on,
    vacuum_truncate = false
);

CREATE TABLE nodes (
    id      bigint PRIMARY KEY,
    expires timestamptz NOT NULL,
    report  bytea
);

CREATE TABLE audit (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at     bigint NOT NULL,
    actor  bytea NOT NULL,
    action bytea NOT NULL,
    target bytea NOT NULL,
    detail bytea NOT NULL
);

CREATE TABLE tokens (
    id      bigint PRIMARY KEY,
    created bigint NOT NULL,
    expires bigint NOT NULL,
    hash    bytea NOT NULL UNIQUE,
    name    bytea NOT NULL,
    role    bytea NOT NULL,
    actions bytea NOT NULL,
    actor   bytea NOT NULL
);

CREATE TABLE definitions (
    version  bigint NOT NULL,
    revision bigint NOT NULL,
    deleted  bigint NOT NULL,
    at       bigint NOT NULL,
    kind     bytea NOT NULL,
    name     bytea NOT NULL,
    actor    bytea NOT NULL,
    hash     bytea NOT NULL,
    listens  bytea NOT NULL,
    source   bytea NOT NULL,
    PRIMARY KEY (kind, name, version)
);
CREATE INDEX definitions_by_revision ON definitions (revision);

CREATE TABLE settings (
    name  bytea PRIMARY KEY,
    value bytea NOT NULL
);

CREATE TABLE workers (
    action bytea NOT NULL,
    name   bytea NOT NULL,
    seen   bigint NOT NULL,
    PRIMARY KEY (action, name, seen)
);

CREATE TABLE dir_hashes (
    kind bytea NOT NULL,
    name bytea NOT NULL,
    hash bytea NOT NULL,
    PRIMARY KEY (kind, name)
);

-- Large bodies compress several times faster with lz4, where the server has it.
DO $$
BEGIN
    ALTER TABLE events ALTER body SET COMPRESSION lz4;
    ALTER TABLE runs ALTER body SET COMPRESSION lz4;
    ALTER TABLE pages ALTER body SET COMPRESSION lz4;
    ALTER TABLE cells ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;
