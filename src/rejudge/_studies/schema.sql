-- Format version 2. Every later release must open it, so a change here needs a new version and a
-- migration. Times are ISO 8601 in UTC. No table holds an address or anything about a browser.

CREATE TABLE study (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    kind TEXT NOT NULL,             -- 'rankings', 'codings' or 'ratings'
    repeats INTEGER,                -- how many times each question is asked
    joined INTEGER NOT NULL,        -- judges named so far, so that no name is used twice
    owner_token TEXT NOT NULL,
    join_token TEXT NOT NULL,       -- in the shared link; it also seeds the random orders
    created_by TEXT NOT NULL,       -- the release of rejudge
    created_at TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    settings TEXT NOT NULL DEFAULT '{}'  -- JSON: group; single; or scale, low and high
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
    digest TEXT,                    -- SHA-256 of the text shown; null if that is the name itself
    length INTEGER,                 -- of that text, in characters
    PRIMARY KEY (question, item)
) WITHOUT ROWID;

CREATE TABLE documents (
    document TEXT NOT NULL PRIMARY KEY,
    digest TEXT NOT NULL            -- SHA-256 of title, NUL and text in UTF-8, with LF line ends
) WITHOUT ROWID;

CREATE TABLE codes (
    code TEXT NOT NULL PRIMARY KEY,
    description TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE variables (
    variable TEXT NOT NULL PRIMARY KEY,
    description TEXT NOT NULL
) WITHOUT ROWID;

-- With any rows here, people judge only these, and their answers are the truth for the models.
CREATE TABLE sample (
    subject TEXT NOT NULL PRIMARY KEY,
    sampled REAL NOT NULL,          -- its chance of being drawn
    drawn INTEGER NOT NULL          -- 1 if `collect` drew it, 0 if a file listed it
) WITHOUT ROWID;

CREATE TABLE judges (
    judge TEXT NOT NULL PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,     -- the secret in the personal link
    ticket TEXT UNIQUE,             -- from the page on which the judge joined, so as to join once
    created_at TEXT NOT NULL,
    dropped_at TEXT                 -- from when the link was closed; the answers stay
);

-- The judges that are language models. Their tokens open nothing, and no key is stored.
CREATE TABLE models (
    judge TEXT NOT NULL PRIMARY KEY REFERENCES judges ON DELETE CASCADE,
    settings TEXT NOT NULL          -- JSON: all that may not change once the model has answered
);

-- Who has seen others' codings of a document. It outlives their task, and the judge's own row.
CREATE TABLE sightings (
    document TEXT NOT NULL,
    judge TEXT NOT NULL,
    PRIMARY KEY (document, judge)
) WITHOUT ROWID;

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
    seconds REAL,                   -- for which the page was in view, or the model's call lasted
    selection TEXT NOT NULL DEFAULT '[]',  -- JSON: the items shown, sorted, unless all are
    adaptive INTEGER NOT NULL DEFAULT 0,   -- 1 if it was chosen because of earlier answers
    failed_at TEXT,                 -- when a model was given up on; the task has no answer
    UNIQUE (subject, judge, repeat, selection),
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

CREATE TABLE task_ratings (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    variable TEXT NOT NULL,         -- empty in a study without variables
    rating REAL NOT NULL,
    PRIMARY KEY (task, variable)
) WITHOUT ROWID;

-- Each request to a model. Its row is written before it is sent, and stays if its task goes.
CREATE TABLE calls (
    call INTEGER PRIMARY KEY,
    task INTEGER REFERENCES tasks ON DELETE SET NULL,
    judge TEXT NOT NULL,
    started_at TEXT NOT NULL,
    most_input_tokens INTEGER NOT NULL,   -- bounds, which count where the server reports no use
    most_output_tokens INTEGER NOT NULL,
    outcome TEXT,                   -- 'answered', 'refused', 'cut off', 'invalid', 'rejected' or
                                    -- 'error'; null while in flight, or if the run was killed
    problem TEXT,
    reply TEXT,                     -- the server's whole reply
    model TEXT,                     -- as the server named it
    input_tokens INTEGER,
    output_tokens INTEGER,
    cost REAL,                      -- at the study's prices; null without them
    seconds REAL
);
CREATE INDEX calls_by_task ON calls (task);
