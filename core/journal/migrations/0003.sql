-- What a skill's run took place in, as a JSON object.
CREATE TABLE environments (
  run  TEXT PRIMARY KEY,
  body TEXT NOT NULL
) WITHOUT ROWID;

-- The values that a step's assertion read, as a JSON object.
CREATE TABLE seen (
  run  TEXT NOT NULL,
  n    INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (run, n)
) WITHOUT ROWID;
