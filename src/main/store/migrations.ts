/** Migration n takes the format from version n to n + 1. Never edit one that was released: add another. */
export const migrations: readonly string[] = [
  `
  CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    mode TEXT NOT NULL,
    scripted INTEGER NOT NULL,
    checks TEXT NOT NULL
  );
  CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    title TEXT NOT NULL,
    cwd TEXT NOT NULL,
    mode TEXT NOT NULL,
    state TEXT NOT NULL,
    progress TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    model TEXT NOT NULL,
    usage TEXT NOT NULL,
    context TEXT NOT NULL,
    spending_limit TEXT NOT NULL,
    checks TEXT NOT NULL,
    receipt TEXT NOT NULL
  );
  CREATE INDEX threads_by_project ON threads (project_id, updated_at, id);
  CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    thread_id TEXT NOT NULL REFERENCES threads,
    owner TEXT NOT NULL,
    status TEXT NOT NULL,
    error TEXT,
    model TEXT NOT NULL,
    usage TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    kind TEXT NOT NULL,
    receipt TEXT NOT NULL,
    undo TEXT NOT NULL,
    undone_by TEXT
  );
  CREATE INDEX turns_by_thread ON turns (thread_id, started_at);
  CREATE UNIQUE INDEX one_running_turn ON turns (thread_id) WHERE status = 'running';
  CREATE TABLE history (
    seq INTEGER PRIMARY KEY,
    thread_id TEXT NOT NULL REFERENCES threads,
    turn_id TEXT NOT NULL REFERENCES turns,
    step INTEGER NOT NULL,
    answers INTEGER REFERENCES history,
    entry TEXT NOT NULL
  );
  CREATE INDEX history_in_order ON history (thread_id, step, answers);
  CREATE UNIQUE INDEX one_result_per_call ON history (answers) WHERE answers IS NOT NULL;
  CREATE INDEX compactions ON history (thread_id, step) WHERE entry = '{"kind":"compaction"}';
  CREATE TABLE steps (
    thread_id TEXT NOT NULL REFERENCES threads,
    step INTEGER NOT NULL,
    turn_id TEXT NOT NULL REFERENCES turns,
    model TEXT NOT NULL,
    origin TEXT NOT NULL,
    usage TEXT NOT NULL,
    PRIMARY KEY (thread_id, step)
  ) WITHOUT ROWID;
  CREATE TABLE queue (
    id TEXT PRIMARY KEY,
    thread_id TEXT NOT NULL REFERENCES threads,
    moment TEXT NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX queue_by_thread ON queue (thread_id);
  CREATE TABLE items (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    thread_id TEXT NOT NULL REFERENCES threads,
    turn_id TEXT NOT NULL REFERENCES turns,
    call INTEGER REFERENCES history,
    status TEXT NOT NULL,
    body TEXT NOT NULL
  );
  CREATE INDEX items_by_thread ON items (thread_id, position);
  CREATE INDEX items_by_call ON items (call) WHERE call IS NOT NULL;
  CREATE INDEX items_by_turn ON items (turn_id);
  CREATE INDEX open_items ON items (turn_id) WHERE status = 'in_progress';
  CREATE TABLE notes (thread_id TEXT NOT NULL REFERENCES threads, text TEXT NOT NULL);
  CREATE INDEX notes_by_thread ON notes (thread_id);
  CREATE TABLE runs (turn_id TEXT NOT NULL REFERENCES turns, run TEXT NOT NULL);
  CREATE INDEX runs_by_turn ON runs (turn_id);
  CREATE TABLE keepers (id TEXT PRIMARY KEY, thread_id TEXT NOT NULL REFERENCES threads, at INTEGER NOT NULL);
  CREATE INDEX keepers_by_thread ON keepers (thread_id);
  CREATE TABLE checkpoints (
    keeper TEXT NOT NULL REFERENCES keepers ON DELETE CASCADE,
    root TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    PRIMARY KEY (keeper, root)
  );
  CREATE TABLE edits (
    seq INTEGER PRIMARY KEY,
    keeper TEXT NOT NULL REFERENCES keepers ON DELETE CASCADE,
    turn_id TEXT REFERENCES turns,
    root TEXT NOT NULL,
    path TEXT NOT NULL,
    was TEXT NOT NULL,
    became TEXT NOT NULL,
    certain INTEGER NOT NULL
  );
  CREATE INDEX edits_by_keeper ON edits (keeper);
  CREATE INDEX edits_by_turn ON edits (turn_id);
  CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    path TEXT NOT NULL,
    access TEXT NOT NULL,
    gitFolder TEXT
  );
  CREATE INDEX grants_by_project ON grants (project_id);
  CREATE TABLE rules (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    effect TEXT NOT NULL,
    prefix TEXT NOT NULL
  );
  CREATE INDEX rules_by_project ON rules (project_id);
  CREATE TABLE hosts (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    host TEXT NOT NULL,
    port INTEGER NOT NULL,
    reach TEXT NOT NULL
  );
  CREATE INDEX hosts_by_project ON hosts (project_id);
  CREATE TABLE consents (
    project_id TEXT NOT NULL REFERENCES projects,
    subject TEXT NOT NULL,
    digest TEXT NOT NULL,
    given INTEGER NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (project_id, subject)
  );
  `,
  `
  ALTER TABLE projects ADD worktree_setup TEXT NOT NULL DEFAULT '{"copy":[],"command":""}';
  ALTER TABLE threads ADD worktree TEXT NOT NULL DEFAULT 'null';
  ALTER TABLE threads ADD parent TEXT NOT NULL DEFAULT 'null';
  ALTER TABLE threads ADD contest_id TEXT;
  ALTER TABLE threads ADD waiting INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE threads ADD planning INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE threads ADD unread INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE threads ADD pinned INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE threads ADD archived INTEGER NOT NULL DEFAULT 0;
  DROP INDEX threads_by_project;
  CREATE INDEX threads_by_project ON threads (project_id, archived, updated_at, id);
  CREATE INDEX threads_by_parent ON threads (json_extract(parent, '$.id')) WHERE parent != 'null';
  CREATE INDEX threads_by_contest ON threads (contest_id) WHERE contest_id IS NOT NULL;
  CREATE INDEX active_threads ON threads (updated_at)
    WHERE NOT archived AND (pinned OR unread OR state = 'running' OR worktree != 'null');
  DROP INDEX turns_by_thread;
  CREATE INDEX turns_by_thread ON turns (thread_id);
  CREATE INDEX landings ON turns (thread_id) WHERE kind = 'landing';
  CREATE INDEX turns_without_receipt ON turns (thread_id) WHERE receipt = 'null';
  CREATE INDEX history_by_turn ON history (turn_id);
  CREATE INDEX steps_by_turn ON steps (turn_id);
  ALTER TABLE queue ADD attachments TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE notes RENAME TO news;
  CREATE TABLE notes (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    text TEXT NOT NULL
  );
  CREATE INDEX notes_by_project ON notes (project_id);
  CREATE TABLE tools (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    identity TEXT NOT NULL
  );
  CREATE INDEX tools_by_project ON tools (project_id);
  CREATE VIEW item_texts AS
    SELECT position, thread_id, id, lead || rest AS text, lead || substr(rest, -4000) AS gist FROM (
      SELECT position, thread_id, id,
        coalesce(
          json_extract(body, '$.text'),
          json_extract(body, '$.command'),
          json_extract(body, '$.task') || char(10) || json_extract(body, '$.answer'),
          json_extract(body, '$.summary'),
          json_extract(body, '$.subject'),
          json_extract(body, '$.query'),
          json_extract(body, '$.title') || ' ' || json_extract(body, '$.url'),
          json_extract(body, '$.tool') || ' ' || coalesce(json_extract(body, '$.message'), json_extract(body, '$.arguments')),
          json_extract(body, '$.request.plan'),
          json_extract(body, '$.request.question'),
          (SELECT group_concat(json_extract(value, '$.path'), char(10)) FROM json_each(body, '$.changes')),
          (SELECT group_concat(json_extract(value, '$.step'), char(10)) FROM json_each(body, '$.steps')),
          ''
        ) AS lead,
        coalesce(
          char(10) || json_extract(body, '$.output'),
          char(10) || json_extract(body, '$.result'),
          (SELECT char(10) || group_concat(json_extract(value, '$.diff'), '') FROM json_each(body, '$.changes')),
          ''
        ) AS rest
      FROM items WHERE status != 'in_progress'
    );
  CREATE VIRTUAL TABLE search USING fts5(gist, content = '', columnsize = 0, tokenize = 'trigram');
  INSERT INTO search (rowid, gist) SELECT position, gist FROM item_texts;
  CREATE TRIGGER item_added AFTER INSERT ON items WHEN new.status != 'in_progress' BEGIN
    INSERT INTO search (rowid, gist) SELECT position, gist FROM item_texts WHERE position = new.position;
  END;
  CREATE TRIGGER item_changing BEFORE UPDATE ON items WHEN old.status != 'in_progress' BEGIN
    INSERT INTO search (search, rowid, gist) SELECT 'delete', position, gist FROM item_texts WHERE position = old.position;
  END;
  CREATE TRIGGER item_changed AFTER UPDATE ON items WHEN new.status != 'in_progress' BEGIN
    INSERT INTO search (rowid, gist) SELECT position, gist FROM item_texts WHERE position = new.position;
  END;
  CREATE TRIGGER item_deleting BEFORE DELETE ON items BEGIN
    INSERT INTO search (search, rowid, gist) SELECT 'delete', position, gist FROM item_texts WHERE position = old.position;
  END;
  `,
  `
  DROP TABLE runs;
  ALTER TABLE threads ADD checking INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE edits ADD settled INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE check_memory (thread_id TEXT PRIMARY KEY REFERENCES threads, memory TEXT NOT NULL);
  CREATE TABLE checked_files (
    thread_id TEXT PRIMARY KEY REFERENCES threads,
    root TEXT NOT NULL,
    tree TEXT NOT NULL,
    stale INTEGER NOT NULL
  );
  CREATE INDEX checked_files_by_root ON checked_files (root, stale, tree);
  CREATE TABLE known_failures (
    project_id TEXT NOT NULL REFERENCES projects,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (project_id, id)
  );
  UPDATE turns SET receipt = json_set(receipt, '$.checks', json((
    SELECT json_group_array(json_set(value, '$.state',
      CASE coalesce(value ->> 'exitCode', 'none') WHEN 0 THEN 'passed' WHEN 'none' THEN 'unfinished' ELSE 'failed' END))
    FROM json_each(receipt, '$.checks')
  ))) WHERE json_array_length(receipt, '$.checks') > 0;
  UPDATE items SET body = json_set(body, '$.receipt.checks', json((
    SELECT json_group_array(json_set(value, '$.state',
      CASE coalesce(value ->> 'exitCode', 'none') WHEN 0 THEN 'passed' WHEN 'none' THEN 'unfinished' ELSE 'failed' END))
    FROM json_each(body, '$.receipt.checks')
  ))) WHERE json_array_length(body, '$.receipt.checks') > 0;
  UPDATE threads SET receipt = coalesce((
    SELECT json_object(
      'verdict', iif(receipt ->> 'verdict' = 'unchanged', 'unchanged', 'unverified'),
      'reason', iif(receipt ->> 'verdict' = 'unchanged', receipt ->> 'reason',
        'Its receipt is from an earlier version of Warrant, which did not read the tests.'),
      'added', receipt ->> 'added',
      'removed', receipt ->> 'removed',
      'turnId', id
    ) FROM turns WHERE thread_id = threads.id AND receipt != 'null'
    ORDER BY receipt ->> 'verdict' != 'unchanged' DESC, rowid DESC LIMIT 1
  ), 'null');
  `,
  `
  ALTER TABLE edits ADD ignored INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE edits ADD incidental INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keepers ADD restored TEXT NOT NULL DEFAULT '[]';
  CREATE TABLE unprotected (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    thread_id TEXT REFERENCES threads,
    path TEXT NOT NULL
  );
  CREATE TABLE drafts (key TEXT PRIMARY KEY, thread_id TEXT REFERENCES threads ON DELETE CASCADE, text TEXT NOT NULL);
  CREATE INDEX drafts_by_thread ON drafts (thread_id);
  CREATE TABLE erasures (thread_id TEXT PRIMARY KEY);
  INSERT INTO erasures SELECT 'earlier' FROM projects LIMIT 1;
  `,
  `
  ALTER TABLE turns ADD remedy TEXT NOT NULL DEFAULT 'null';
  `,
]
