-- Users' text is BLOB throughout. A table with large bodies keeps its rowid,
-- because a search of a WITHOUT ROWID table reads each whole row that it compares.

CREATE TABLE events (
    seq      INTEGER PRIMARY KEY,
    version  INTEGER NOT NULL,
    identity BLOB NOT NULL UNIQUE,
    body     BLOB NOT NULL
) STRICT;

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    status  INTEGER NOT NULL,
    name    BLOB NOT NULL,
    keyed   BLOB, -- the business key and then the name
    body    BLOB NOT NULL
) STRICT;
-- Every index ends with the rowid, which is the id.
CREATE INDEX runs_by_name ON runs (name, status);
CREATE INDEX runs_by_keyed ON runs (keyed, status) WHERE keyed IS NOT NULL;

CREATE TABLE entities (
    identity BLOB NOT NULL UNIQUE,
    id       INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    status   INTEGER NOT NULL,
    name     BLOB NOT NULL, -- the machine and the state
    body     BLOB NOT NULL
) STRICT;
CREATE INDEX entities_by_name ON entities (name, status, id);

-- Minute 0 holds the totals.
CREATE TABLE counts (
    minute   INTEGER NOT NULL,
    entered  INTEGER NOT NULL,
    exited   INTEGER NOT NULL,
    spent_ms INTEGER NOT NULL,
    entities INTEGER NOT NULL,
    overdue  INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    machine  BLOB NOT NULL,
    state    BLOB NOT NULL,
    PRIMARY KEY (machine, minute, state)
) STRICT, WITHOUT ROWID;

CREATE TABLE stats (
    minute       INTEGER NOT NULL,
    alerted      INTEGER NOT NULL,
    started      INTEGER NOT NULL,
    succeeded    INTEGER NOT NULL,
    failed       INTEGER NOT NULL,
    undone       INTEGER NOT NULL,
    cancelled    INTEGER NOT NULL,
    suppressed   INTEGER NOT NULL,
    expired      INTEGER NOT NULL,
    took_ms      INTEGER NOT NULL,
    events       INTEGER NOT NULL,
    duplicates   INTEGER NOT NULL,
    dead_letters INTEGER NOT NULL,
    subject      BLOB NOT NULL, -- the kind and the name of a definition, or empty for intake
    PRIMARY KEY (minute, subject, alerted)
) STRICT, WITHOUT ROWID;

CREATE TABLE pages (
    run  INTEGER NOT NULL,
    n    INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (run, n)
) STRICT;

CREATE TABLE dead_letters (
    id      INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    body    BLOB NOT NULL
) STRICT;

CREATE TABLE cells (
    family  INTEGER NOT NULL,
    name    BLOB NOT NULL,
    n       INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body    BLOB NOT NULL,
    PRIMARY KEY (family, name, n)
) STRICT;

CREATE TABLE tasks (
    lane       BLOB NOT NULL,
    due        INTEGER NOT NULL,
    owner      BLOB NOT NULL,
    full_lane  BLOB, -- set only when lane had to be shortened
    full_owner BLOB,
    PRIMARY KEY (lane, due, owner)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    id     INTEGER PRIMARY KEY,
    at     INTEGER NOT NULL,
    actor  BLOB NOT NULL,
    action BLOB NOT NULL,
    target BLOB NOT NULL,
    detail BLOB NOT NULL
) STRICT;

CREATE TABLE tokens (
    id      INTEGER PRIMARY KEY,
    created INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    hash    BLOB NOT NULL UNIQUE,
    name    BLOB NOT NULL,
    role    BLOB NOT NULL,
    actions BLOB NOT NULL,
    actor   BLOB NOT NULL
) STRICT;

CREATE TABLE definitions (
    kind     BLOB NOT NULL,
    name     BLOB NOT NULL,
    version  INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    deleted  INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    actor    BLOB NOT NULL,
    hash     BLOB NOT NULL,
    listens  BLOB NOT NULL,
    source   BLOB NOT NULL,
    PRIMARY KEY (kind, name, version)
) STRICT;
CREATE INDEX definitions_by_revision ON definitions (revision);

CREATE TABLE settings (
    name  BLOB PRIMARY KEY,
    value BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE workers (
    action BLOB NOT NULL,
    name   BLOB NOT NULL,
    seen   INTEGER NOT NULL,
    PRIMARY KEY (action, name, seen)
) STRICT, WITHOUT ROWID;

CREATE TABLE dir_hashes (
    kind BLOB NOT NULL,
    name BLOB NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (kind, name)
) STRICT, WITHOUT ROWID;
