-- +goose Up

-- One row at most: a known text under the key, to tell a wrong key from damage.
CREATE TABLE seal (
    one   INTEGER PRIMARY KEY CHECK (one = 1),
    proof BLOB NOT NULL
);

-- Times are microseconds since 1970. Columns of values are JSON with each secret sealed.
CREATE TABLE stacks (
    key           INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL UNIQUE,
    provider      TEXT NOT NULL,
    project       TEXT NOT NULL,
    region        TEXT NOT NULL,
    name          TEXT NOT NULL,
    action        TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    reason        TEXT NOT NULL DEFAULT '',
    revision      INTEGER NOT NULL DEFAULT 0,
    good_revision INTEGER NOT NULL DEFAULT 0,
    parameters    TEXT NOT NULL DEFAULT 'null',
    outputs       TEXT NOT NULL DEFAULT 'null',
    epoch         INTEGER NOT NULL DEFAULT 0, -- raised by each writer, to fence out the one before
    next_object   INTEGER NOT NULL DEFAULT 1,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    UNIQUE (provider, project, region, name)
);

CREATE TABLE revisions (
    stack      INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    definition BLOB NOT NULL, -- sealed whole: any file may hold a password
    created_at INTEGER NOT NULL,
    PRIMARY KEY (stack, number)
);

CREATE TABLE objects (
    stack      INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    key        INTEGER NOT NULL,
    address    TEXT NOT NULL,
    type       TEXT NOT NULL,
    form       TEXT NOT NULL,
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    marker     TEXT NOT NULL,
    zone       TEXT NOT NULL,
    phase      TEXT NOT NULL,
    fault      TEXT NOT NULL,
    on_delete  TEXT NOT NULL,
    copy       TEXT NOT NULL,
    depends_on TEXT NOT NULL,
    unsettled  TEXT NOT NULL,
    body       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (stack, key)
);

CREATE TABLE events (
    key     INTEGER PRIMARY KEY AUTOINCREMENT,
    stack   INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    time    INTEGER NOT NULL,
    address TEXT NOT NULL,
    type    TEXT NOT NULL,
    id      TEXT NOT NULL,
    action  TEXT NOT NULL,
    outcome TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX events_by_stack ON events (stack, key);
