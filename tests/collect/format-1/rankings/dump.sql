-- A simulated ranking study in format 1. Every release must open it, so never edit this file.
PRAGMA application_id = 1380598855;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE codes (
    code TEXT NOT NULL PRIMARY KEY,
    description TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE consents (
    judge TEXT NOT NULL REFERENCES judges ON DELETE CASCADE,
    text TEXT NOT NULL,
    agreed_at TEXT NOT NULL
);
INSERT INTO "consents" VALUES('judge-001','May we?','2026-12-25T20:29:07.325+00:00');
INSERT INTO "consents" VALUES('judge-002','May we?','2026-12-25T20:29:07.477+00:00');
CREATE TABLE documents (
    document TEXT NOT NULL PRIMARY KEY,
    digest TEXT NOT NULL            -- SHA-256 of title, NUL and text in UTF-8, with LF line ends
) WITHOUT ROWID;
CREATE TABLE instructions (
    wording INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    since TEXT NOT NULL
);
INSERT INTO "instructions" VALUES(1,'Put the items of each question in order, as well as you can.','2026-12-25T20:29:07.194+00:00');
CREATE TABLE items (
    question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
    item TEXT NOT NULL,
    PRIMARY KEY (question, item)
) WITHOUT ROWID;
INSERT INTO "items" VALUES('d-food','rice');
INSERT INTO "items" VALUES('d-food','soup');
INSERT INTO "items" VALUES('q-size','cat');
INSERT INTO "items" VALUES('q-size','horse');
INSERT INTO "items" VALUES('q-size','mouse');
CREATE TABLE judges (
    judge TEXT NOT NULL PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,     -- the secret in the personal link
    ticket TEXT UNIQUE,             -- from the page on which the judge joined, so as to join once
    created_at TEXT NOT NULL
);
INSERT INTO "judges" VALUES('judge-001','VIrdB2JrPABW3o0CeWZAtw','16wOpD23BMWbsQf8aJjesw','2026-12-25T20:29:07.325+00:00');
INSERT INTO "judges" VALUES('judge-002','kNH5Zxm4MUoX4WzQ7kjugQ','bnPGxNaFF0mIbP6Mcs_6Ng','2026-12-25T20:29:07.476+00:00');
CREATE TABLE questions (
    question TEXT NOT NULL PRIMARY KEY,
    prompt TEXT NOT NULL,
    top TEXT NOT NULL,
    bottom TEXT NOT NULL,
    distractor INTEGER NOT NULL
);
INSERT INTO "questions" VALUES('d-food','Order by food.','','',1);
INSERT INTO "questions" VALUES('q-size','Order by size.','','',0);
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
INSERT INTO "study" VALUES(1,'rankings',2,2,'QggNgsgBG-LrFcP2mCApJg','O5fkJ5m3LAJCfKSQN8hldQ','0.1.0','2026-12-25T20:29:07.194+00:00');
CREATE TABLE task_codes (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    code TEXT NOT NULL,
    PRIMARY KEY (task, code)
) WITHOUT ROWID;
CREATE TABLE task_items (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    shown INTEGER NOT NULL,         -- from 1
    item TEXT NOT NULL,
    rank INTEGER,                   -- from 1; null until answered
    PRIMARY KEY (task, shown)
) WITHOUT ROWID;
INSERT INTO "task_items" VALUES(1,1,'cat',2);
INSERT INTO "task_items" VALUES(1,2,'horse',3);
INSERT INTO "task_items" VALUES(1,3,'mouse',1);
INSERT INTO "task_items" VALUES(2,1,'rice',1);
INSERT INTO "task_items" VALUES(2,2,'soup',2);
INSERT INTO "task_items" VALUES(3,1,'mouse',3);
INSERT INTO "task_items" VALUES(3,2,'horse',2);
INSERT INTO "task_items" VALUES(3,3,'cat',1);
INSERT INTO "task_items" VALUES(4,1,'cat',2);
INSERT INTO "task_items" VALUES(4,2,'mouse',1);
INSERT INTO "task_items" VALUES(4,3,'horse',3);
INSERT INTO "task_items" VALUES(5,1,'soup',NULL);
INSERT INTO "task_items" VALUES(5,2,'rice',NULL);
INSERT INTO "task_items" VALUES(6,1,'mouse',NULL);
INSERT INTO "task_items" VALUES(6,2,'cat',NULL);
INSERT INTO "task_items" VALUES(6,3,'horse',NULL);
CREATE TABLE task_reviews (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    judge TEXT NOT NULL,
    PRIMARY KEY (task, judge)
) WITHOUT ROWID;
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
INSERT INTO "tasks" VALUES(1,'uU9JsLlAkuTLWNRbpL5pLw','judge-001','q-size',1,1,1,'2026-12-25T20:29:07.326+00:00','2026-12-25T20:29:07.373+00:00',0.001);
INSERT INTO "tasks" VALUES(2,'ySvinDy0Poi5pMzRG98mDg','judge-001','d-food',1,2,2,'2026-12-25T20:29:07.406+00:00','2026-12-25T20:29:07.428+00:00',0.002);
INSERT INTO "tasks" VALUES(3,'yQ--2WH1KfesRBK5m5yvcg','judge-001','q-size',2,3,3,'2026-12-25T20:29:07.454+00:00','2026-12-25T20:29:07.464+00:00',0.003);
INSERT INTO "tasks" VALUES(4,'bYe-F2Ezn_E_5WLzCaDUTA','judge-002','q-size',1,1,1,'2026-12-25T20:29:07.477+00:00','2026-12-25T20:29:07.506+00:00',0.004);
INSERT INTO "tasks" VALUES(5,'FNW9NweAzpBRrvAAOk7kVw','judge-002','d-food',1,2,2,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(6,'O9W_DCqsAunqcfNoYFa4Kg','judge-002','q-size',2,3,3,NULL,NULL,NULL);
CREATE INDEX consents_by_judge ON consents (judge);
CREATE INDEX tasks_by_judge ON tasks (judge, part, answered_at, opened_at);
CREATE INDEX tasks_to_do ON tasks (judge, opened_at IS NULL, place) WHERE answered_at IS NULL;
COMMIT;
