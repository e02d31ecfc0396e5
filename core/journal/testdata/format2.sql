-- A dump of a journal in format 2. It never changes: every later release must open it.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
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
INSERT INTO "days" VALUES('2026-03-14','home','alert',1,1,0,1000000);
INSERT INTO "days" VALUES('2026-03-14','home','report-heat',1,0,120,2000000);
CREATE TABLE holds (
  run    INTEGER NOT NULL REFERENCES runs,
  sha256 TEXT NOT NULL,
  size   INTEGER NOT NULL,
  PRIMARY KEY (run, sha256)
) WITHOUT ROWID;
INSERT INTO "holds" VALUES(1,'6ec9c2b0eb14010746c8bce8939303b382344b296206612eb8a907a37b2b2f37',6);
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
INSERT INTO "runs" VALUES(1,'heat','home','report-heat','','schedule','skill','','0.1.0','{"limit":30}',1773489600000000,1773489602000000,'fail','step "note" failed',120);
INSERT INTO "runs" VALUES(2,'child','home','alert','','manual','skill','heat','0.1.0','',1773489600000000,1773489601000000,'pass','',0);
INSERT INTO "runs" VALUES(3,'cut','home','','led.set','call','owner','','0.1.0','',1773489660000000,0,'','',0);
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
INSERT INTO "steps" VALUES(1,1,'read','sensor.read','read','ok',1,1773489600000000,1500000,'','','','','{}','{"celsius":31.5}');
INSERT INTO "steps" VALUES(1,2,'note','browser.type','critical','failed',2,1773489601000000,1000000000,'terminal','perception','no such element','[{"sha256":"6ec9c2b0eb14010746c8bce8939303b382344b296206612eb8a907a37b2b2f37","mime":"image/png","size":6}]','{"text":"31.5 °C"}','');
INSERT INTO "steps" VALUES(2,1,'send','notify.send','','skipped',0,0,0,'','','','','','');
INSERT INTO "steps" VALUES(3,1,'call','led.set','act','running',1,1773489660000000,0,'','','','','{"state":true}','');
CREATE INDEX runs_by_flow ON runs (flow);
CREATE INDEX runs_by_verdict ON runs (verdict);
CREATE INDEX runs_by_skill ON runs (skill) WHERE skill <> '';
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent <> '';
CREATE INDEX holds_by_hash ON holds (sha256, size);
COMMIT;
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
INSERT INTO "tasks" VALUES(1,'cut','home','token:ci','talk','m1','working',1,1773489660000000,'{"task":"cut","context":"talk","action":"led.set","state":"working","calls":0,"key":"m1","created":"2026-03-14T12:01:00Z","updated":"2026-03-14T12:01:00Z","revision":2}');
CREATE INDEX tasks_by_caller ON tasks (flow, caller, updated);
CREATE INDEX tasks_by_context ON tasks (flow, caller, context, updated);
CREATE INDEX tasks_by_key ON tasks (flow, caller, key) WHERE key <> '';
CREATE INDEX tasks_open ON tasks (flow) WHERE open;
PRAGMA user_version = 2;
