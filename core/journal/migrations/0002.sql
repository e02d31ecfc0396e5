-- The tasks that guests handed over. One that began a run shares its id. The body is a JSON object.
CREATE TABLE tasks (
  seq     INTEGER PRIMARY KEY,
  id      TEXT NOT NULL UNIQUE,
  flow    TEXT NOT NULL,
  caller  TEXT NOT NULL,
  context TEXT NOT NULL,
  key     TEXT NOT NULL,
  state   TEXT NOT NULL,
  open    INTEGER NOT NULL,
  updated INTEGER NOT NULL,
  body    TEXT NOT NULL
);
CREATE INDEX tasks_by_caller ON tasks (flow, caller, updated);
CREATE INDEX tasks_by_context ON tasks (flow, caller, context, updated);
CREATE INDEX tasks_by_key ON tasks (flow, caller, key) WHERE key <> '';
CREATE INDEX tasks_open ON tasks (flow) WHERE open;
