-- Times are microseconds since 1970, or 0 for none. Runs are ordered by seq, which no clock can upset.
CREATE TABLE runs (
  seq          INTEGER PRIMARY KEY,
  id           TEXT NOT NULL UNIQUE,
  flow         TEXT NOT NULL,
  skill        TEXT NOT NULL,
  action       TEXT NOT NULL,
  triggered_by TEXT NOT NULL,
  caller       TEXT NOT NULL,
  parent       TEXT NOT NULL,
  build        TEXT NOT NULL,
  inputs       TEXT NOT NULL,
  started      INTEGER NOT NULL,
  ended        INTEGER NOT NULL DEFAULT 0,
  verdict      TEXT NOT NULL DEFAULT '',
  reason       TEXT NOT NULL DEFAULT '',
  tokens       INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_flow ON runs (flow);
CREATE INDEX runs_by_verdict ON runs (verdict);
CREATE INDEX runs_by_skill ON runs (skill) WHERE skill <> '';
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent <> '';

CREATE TABLE steps (
  run           INTEGER NOT NULL REFERENCES runs,
  n             INTEGER NOT NULL,
  id            TEXT NOT NULL,
  action        TEXT NOT NULL,
  risk          TEXT NOT NULL,
  outcome       TEXT NOT NULL,
  attempts      INTEGER NOT NULL,
  started       INTEGER NOT NULL,
  duration_ns   INTEGER NOT NULL,
  approved_by   TEXT NOT NULL,
  error_class   TEXT NOT NULL,
  error_message TEXT NOT NULL,
  artifacts     TEXT NOT NULL,
  input         TEXT NOT NULL,
  output        TEXT NOT NULL,
  UNIQUE (run, n)
);

-- The artifacts that each run keeps alive.
CREATE TABLE holds (
  run    INTEGER NOT NULL REFERENCES runs,
  sha256 TEXT NOT NULL,
  size   INTEGER NOT NULL,
  PRIMARY KEY (run, sha256)
) WITHOUT ROWID;
CREATE INDEX holds_by_hash ON holds (sha256, size);

-- Retention leaves the last two tables alone. A day is local, and single calls have no skill.
CREATE TABLE days (
  day         TEXT NOT NULL,
  flow        TEXT NOT NULL,
  skill       TEXT NOT NULL,
  runs        INTEGER NOT NULL,
  passed      INTEGER NOT NULL,
  tokens      INTEGER NOT NULL,
  duration_us INTEGER NOT NULL,
  PRIMARY KEY (day, flow, skill)
) WITHOUT ROWID;
