-- Format version 1. Every later release must open it, so a change here needs a new version and a
-- migration. Times are ISO 8601 in UTC. No table holds an address or anything about a browser.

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

-- Each wording in turn, so that an answer can be matched with what its judge was told.
CREATE TABLE instructions (
    wording INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    since TEXT NOT NULL
);

CREATE TABLE questions (
    question TEXT NOT NULL PRIMARY KEY,
    prompt TEXT NOT NULL,
    top TEXT NOT NULL,
    bottom TEXT NOT NULL,
    distractor INTEGER NOT NULL
);

CREATE TABLE items (
    question TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
    item TEXT NOT NULL,
    PRIMARY KEY (question, item)
) WITHOUT ROWID;

CREATE TABLE documents (
    document TEXT NOT NULL PRIMARY KEY,
    digest TEXT NOT NULL            -- SHA-256 of title, NUL and text in UTF-8, with LF line ends
) WITHOUT ROWID;

CREATE TABLE codes (
    code TEXT NOT NULL PRIMARY KEY,
    description TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE judges (
    judge TEXT NOT NULL PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,     -- the secret in the personal link
    ticket TEXT UNIQUE,             -- from the page on which the judge joined, so as to join once
    created_at TEXT NOT NULL
);

CREATE TABLE consents (
    judge TEXT NOT NULL REFERENCES judges ON DELETE CASCADE,
    text TEXT NOT NULL,
    agreed_at TEXT NOT NULL
);
CREATE INDEX consents_by_judge ON consents (judge);

-- One question or document, put to one judge once.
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
CREATE INDEX tasks_by_judge ON tasks (judge, part, answered_at, opened_at);
CREATE INDEX tasks_to_do ON tasks (judge, opened_at IS NULL, place) WHERE answered_at IS NULL;

CREATE TABLE task_items (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    shown INTEGER NOT NULL,         -- from 1
    item TEXT NOT NULL,
    rank INTEGER,                   -- from 1; null until answered
    PRIMARY KEY (task, shown)
) WITHOUT ROWID;

-- An answered task with no row here means that no code applies.
CREATE TABLE task_codes (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    code TEXT NOT NULL,
    PRIMARY KEY (task, code)
) WITHOUT ROWID;

-- The judges whose first coding of the document this task reviews.
CREATE TABLE task_reviews (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    judge TEXT NOT NULL,
    PRIMARY KEY (task, judge)
) WITHOUT ROWID;
