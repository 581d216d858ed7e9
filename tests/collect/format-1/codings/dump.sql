-- A simulated coding study in format 1. Every release must open it, so never edit this file.
PRAGMA application_id = 1380598855;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE codes (
    code TEXT NOT NULL PRIMARY KEY,
    description TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "codes" VALUES('007','spies');
INSERT INTO "codes" VALUES('A1','apples');
INSERT INTO "codes" VALUES('B2','berries');
INSERT INTO "codes" VALUES('C3','cherries');
CREATE TABLE consents (
    judge TEXT NOT NULL REFERENCES judges ON DELETE CASCADE,
    text TEXT NOT NULL,
    agreed_at TEXT NOT NULL
);
CREATE TABLE documents (
    document TEXT NOT NULL PRIMARY KEY,
    digest TEXT NOT NULL            -- SHA-256 of title, NUL and text in UTF-8, with LF line ends
) WITHOUT ROWID;
INSERT INTO "documents" VALUES('doc-1','43a489c0507925b0914df49fde4883decde29572b8593eacc137f9af88e9e516');
INSERT INTO "documents" VALUES('doc-2','aa722bdf2b82b4e0ba19e4bef311da481547b800d5a713f3798973aa2ed020a0');
INSERT INTO "documents" VALUES('doc-3','8e96b67e8e9e8661e02edcc56afd5b52d1d605a916d7000ec03196ab9f4ec6b0');
CREATE TABLE instructions (
    wording INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    since TEXT NOT NULL
);
INSERT INTO "instructions" VALUES(1,'Read each document and choose every code that applies.','2026-12-25T20:29:07.752+00:00');
CREATE TABLE items (
    question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
    item TEXT NOT NULL,
    PRIMARY KEY (question, item)
) WITHOUT ROWID;
CREATE TABLE judges (
    judge TEXT NOT NULL PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,     -- the secret in the personal link
    ticket TEXT UNIQUE,             -- from the page on which the judge joined, so as to join once
    created_at TEXT NOT NULL
);
INSERT INTO "judges" VALUES('chief','4Iy9gshPuTOWSfaJpfHPCA',NULL,'2026-12-25T20:29:07.751+00:00');
INSERT INTO "judges" VALUES('one','PLBGaiXAvI1Yg8EVeVl_tQ',NULL,'2026-12-25T20:29:07.751+00:00');
INSERT INTO "judges" VALUES('two','uuMprFAlDfHl7Ry2T1_HZA',NULL,'2026-12-25T20:29:07.751+00:00');
CREATE TABLE questions (
    question TEXT NOT NULL PRIMARY KEY,
    prompt TEXT NOT NULL,
    top TEXT NOT NULL,
    bottom TEXT NOT NULL,
    distractor INTEGER NOT NULL
);
CREATE TABLE study (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    kind TEXT NOT NULL,             -- 'rankings' or 'codings'
    repeats INTEGER,                -- rankings: how many times each question is asked
    joined INTEGER NOT NULL,        -- rankings: judges named so far, so that no name is used twice
    owner_token TEXT NOT NULL,
    join_token TEXT NOT NULL,       -- rankings: in the shared link; codings: seeds the queues
    created_by TEXT NOT NULL,       -- the release of rejudge
    created_at TEXT NOT NULL
);
INSERT INTO "study" VALUES(1,'codings',NULL,0,'Fwe8NBOGmfJFJmwVsesDmw','HVxTForkWEx99HOrLfquAQ','0.1.0','2026-12-25T20:29:07.751+00:00');
CREATE TABLE task_codes (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    code TEXT NOT NULL,
    PRIMARY KEY (task, code)
) WITHOUT ROWID;
INSERT INTO "task_codes" VALUES(1,'007');
INSERT INTO "task_codes" VALUES(1,'A1');
INSERT INTO "task_codes" VALUES(2,'A1');
INSERT INTO "task_codes" VALUES(2,'B2');
INSERT INTO "task_codes" VALUES(3,'C3');
INSERT INTO "task_codes" VALUES(5,'B2');
INSERT INTO "task_codes" VALUES(7,'A1');
CREATE TABLE task_items (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    shown INTEGER NOT NULL,         -- from 1
    item TEXT NOT NULL,
    rank INTEGER,                   -- from 1; null until answered
    PRIMARY KEY (task, shown)
) WITHOUT ROWID;
CREATE TABLE task_reviews (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    judge TEXT NOT NULL,
    PRIMARY KEY (task, judge)
) WITHOUT ROWID;
INSERT INTO "task_reviews" VALUES(2,'one');
INSERT INTO "task_reviews" VALUES(2,'two');
INSERT INTO "task_reviews" VALUES(6,'one');
CREATE TABLE tasks (
    task INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,     -- the only name for the task that a browser sees
    judge TEXT NOT NULL REFERENCES judges ON DELETE CASCADE,
    subject TEXT NOT NULL,          -- the question or the document
    repeat INTEGER NOT NULL,        -- from 1
    part INTEGER NOT NULL,          -- from 1; a holding page comes before each part
    place INTEGER NOT NULL,         -- from 1, in the judge's whole queue
    opened_at TEXT,
    answered_at TEXT,
    seconds REAL,                   -- for which the page was in view
    UNIQUE (subject, judge, repeat),
    CHECK (answered_at IS NULL OR (opened_at IS NOT NULL AND seconds IS NOT NULL))
);
INSERT INTO "tasks" VALUES(1,'l5PqCeJYEgzpjtpglL0asg','one','doc-1',1,1,1,'2026-12-25T20:29:07.794+00:00','2026-12-25T20:29:07.835+00:00',0.001);
INSERT INTO "tasks" VALUES(2,'sZkjsdlnv3WPgGQgDizQMw','chief','doc-1',1,1,1,'2026-12-25T20:29:07.951+00:00','2026-12-25T20:29:07.973+00:00',0.002);
INSERT INTO "tasks" VALUES(3,'Qsm11Yjj63I5i8N6xHoZ4g','two','doc-2',1,1,1,'2026-12-25T20:29:07.906+00:00','2026-12-25T20:29:07.920+00:00',0.003);
INSERT INTO "tasks" VALUES(4,'6I37adGp8H3daeU347lLZA','one','doc-2',1,1,2,'2026-12-25T20:29:07.843+00:00','2026-12-25T20:29:07.861+00:00',0.004);
INSERT INTO "tasks" VALUES(5,'uj_iMeSSFK2fD8bpPmo0Ew','two','doc-1',1,1,2,'2026-12-25T20:29:07.927+00:00','2026-12-25T20:29:07.939+00:00',0.005);
INSERT INTO "tasks" VALUES(6,'YmIhnV-DWAqXWSsC41xblg','chief','doc-2',1,1,2,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(7,'Qh3gE0DtMvalbnZW2xRpQw','one','doc-1',2,1,3,'2026-12-25T20:29:07.868+00:00','2026-12-25T20:29:07.876+00:00',0.007);
CREATE INDEX consents_by_judge ON consents (judge);
CREATE INDEX tasks_by_judge ON tasks (judge, part, answered_at, opened_at);
CREATE INDEX tasks_to_do ON tasks (judge, opened_at IS NULL, place) WHERE answered_at IS NULL;
COMMIT;
