// The ledger's tables and views. Users' files hold this schema: a change to it is a new migration, never an edit.

export const COUNTS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens', 'estimated_tokens']
const tokens = (row = ''): string => COUNTS.map((count) => row + count).join(' + ')
const each = (clause: (count: string) => string): string => COUNTS.map(clause).join(', ')
const ADD_TO_DAYS = `  INSERT INTO days VALUES (
    NEW.day, NEW.provider, NEW.model, 1, NEW.outcome = 'answered',
    ${each((count) => `NEW.${count}`)}, coalesce(NEW.cost, 0), NEW.waited_ms
  ) ON CONFLICT DO UPDATE SET
    requests = requests + 1, answered = answered + excluded.answered,
    ${each((count) => `${count} = ${count} + excluded.${count}`)},
    cost = cost + excluded.cost, waited_ms = waited_ms + excluded.waited_ms;`

/** Each takes a file of the version that is its position to the next. */
export const MIGRATIONS: readonly string[] = [
  `
CREATE TABLE requests (
  id INTEGER PRIMARY KEY, at INTEGER NOT NULL, day TEXT NOT NULL,
  session TEXT NOT NULL, child TEXT NOT NULL, policy TEXT,
  provider TEXT NOT NULL, model TEXT NOT NULL, effort TEXT, purpose TEXT,
  ${each((count) => `${count} INTEGER NOT NULL`)}, cost REAL,
  waited_ms INTEGER NOT NULL, first_token_ms INTEGER, duration_ms INTEGER NOT NULL,
  outcome TEXT NOT NULL, code TEXT, moved_from TEXT, move_reason TEXT
) STRICT;
CREATE INDEX requests_by_age ON requests (at);

CREATE TABLE days (
  day TEXT, provider TEXT, model TEXT, requests INTEGER NOT NULL, answered INTEGER NOT NULL,
  ${each((count) => `${count} INTEGER NOT NULL`)}, cost REAL NOT NULL, waited_ms INTEGER NOT NULL,
  PRIMARY KEY (day, provider, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  session TEXT, provider TEXT, model TEXT, requests INTEGER NOT NULL, tokens INTEGER NOT NULL, cost REAL NOT NULL,
  at INTEGER NOT NULL, PRIMARY KEY (session, provider, model)
) STRICT;
CREATE INDEX sessions_by_age ON sessions (at);

CREATE TABLE spent_plans (
  provider TEXT, model TEXT, code TEXT NOT NULL, began INTEGER NOT NULL, until INTEGER NOT NULL, resets_at INTEGER,
  PRIMARY KEY (provider, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE children (child TEXT PRIMARY KEY, memo TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX children_by_age ON children (at);

-- Totals are kept as rows come in, so that an old row is folded into them by being deleted.
CREATE TRIGGER add_to_totals AFTER INSERT ON requests BEGIN
${ADD_TO_DAYS}
  INSERT INTO sessions VALUES (
    NEW.session, NEW.provider, NEW.model, 1, ${tokens('NEW.')}, coalesce(NEW.cost, 0), NEW.at
  ) ON CONFLICT DO UPDATE SET requests = requests + 1, tokens = tokens + excluded.tokens, cost = cost + excluded.cost;
  -- A session's routes age together, or its budget would shrink while it is in use.
  UPDATE sessions SET at = NEW.at WHERE session = NEW.session;
END;

CREATE VIEW recent_requests AS
  SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at / 1000.0, 'unixepoch') AS time, *, ${tokens()} AS tokens FROM requests;

CREATE VIEW usage_by_day AS SELECT *, ${tokens()} AS tokens FROM days;

CREATE VIEW usage_by_route AS
  SELECT provider, model, sum(requests) AS requests, sum(answered) AS answered,
    ${each((count) => `sum(${count}) AS ${count}`)}, sum(cost) AS cost, sum(waited_ms) AS waited_ms, sum(tokens) AS tokens
  FROM usage_by_day GROUP BY provider, model;

CREATE VIEW usage_by_session AS SELECT session, provider, model, requests, tokens, cost FROM sessions;
`,
  `
-- A request is written as 'unfinished' when it is sent, so that a kill cannot lose it, and is replaced when it ends.
ALTER TABLE requests ADD COLUMN request TEXT;
CREATE UNIQUE INDEX requests_by_name ON requests (request) WHERE request IS NOT NULL;
CREATE INDEX unfinished_requests ON requests (at) WHERE outcome = 'unfinished';

CREATE TRIGGER correct_totals AFTER UPDATE OF outcome ON requests BEGIN
  UPDATE days SET
    requests = requests - 1, answered = answered - (OLD.outcome = 'answered'),
    ${each((count) => `${count} = ${count} - OLD.${count}`)},
    cost = round(cost - coalesce(OLD.cost, 0), 12), waited_ms = waited_ms - OLD.waited_ms
  WHERE (day, provider, model) = (OLD.day, OLD.provider, OLD.model);
${ADD_TO_DAYS}
  DELETE FROM days WHERE (day, provider, model) = (OLD.day, OLD.provider, OLD.model) AND requests = 0;
  UPDATE sessions SET
    tokens = tokens + (${tokens('NEW.')}) - (${tokens('OLD.')}),
    cost = round(cost + coalesce(NEW.cost, 0) - coalesce(OLD.cost, 0), 12)
  WHERE (session, provider, model) = (OLD.session, OLD.provider, OLD.model);
END;

DROP VIEW recent_requests;
CREATE VIEW recent_requests AS
  SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at / 1000.0, 'unixepoch') AS time,
    id, at, day, session, child, policy, provider, model, effort, purpose, ${COUNTS.join(', ')}, cost,
    waited_ms, first_token_ms, duration_ms, outcome, code, moved_from, move_reason, ${tokens()} AS tokens
  FROM requests;

CREATE TABLE runs (
  child TEXT NOT NULL, start INTEGER NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, report TEXT NOT NULL,
  PRIMARY KEY (child, start)
) STRICT;
CREATE INDEX runs_by_session ON runs (session, at);
CREATE INDEX runs_by_age ON runs (at);

-- What hosts share, unless they have a server.
CREATE TABLE store (version INTEGER NOT NULL) STRICT;
INSERT INTO store VALUES (1);

CREATE TABLE hosts (
  host TEXT PRIMARY KEY, number INTEGER NOT NULL, acknowledged INTEGER NOT NULL, adds TEXT NOT NULL,
  lease TEXT, at INTEGER NOT NULL, expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX hosts_with_leases ON hosts (at) WHERE lease IS NOT NULL;

CREATE TABLE entries (
  topic TEXT, key TEXT, value TEXT NOT NULL, version INTEGER NOT NULL, expires_at INTEGER NOT NULL,
  PRIMARY KEY (topic, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_version ON entries (topic, version);

INSERT INTO entries
  SELECT 'facts', json_array('rest', provider, model),
    json_object('spent', json('true'), 'code', code, 'began', began, 'until', until, 'resetsAt', resets_at),
    1, until + 86400000
  FROM spent_plans;
DROP TABLE spent_plans;
`,
]
