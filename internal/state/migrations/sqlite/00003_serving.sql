-- +goose Up

ALTER TABLE stacks    ADD COLUMN description TEXT NOT NULL DEFAULT '';
ALTER TABLE stacks    ADD COLUMN settings    TEXT NOT NULL DEFAULT '{}';
ALTER TABLE revisions ADD COLUMN automatic   BOOLEAN NOT NULL DEFAULT FALSE; -- a signal made it
ALTER TABLE objects   ADD COLUMN unhealthy   TEXT NOT NULL DEFAULT '';
CREATE INDEX objects_by_id ON objects (id);

-- What last happened at each address, whether or not an object came of it.
CREATE TABLE statuses (
    stack    INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    address  TEXT NOT NULL,
    type     TEXT NOT NULL,
    action   TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    reason   TEXT NOT NULL,
    awaiting TEXT NOT NULL,
    hook     TEXT NOT NULL,
    needs    TEXT NOT NULL,
    time     INTEGER NOT NULL,
    PRIMARY KEY (stack, address)
);

-- The tables from here on are written without the stack's lock.
CREATE TABLE operations (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    stack      INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    action     TEXT NOT NULL,
    request    TEXT NOT NULL,
    definition BLOB, -- sealed
    begun      BOOLEAN NOT NULL DEFAULT FALSE,
    cancel     TEXT NOT NULL DEFAULT '',
    attempts   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX operations_by_stack ON operations (stack, key);

CREATE TABLE signals (
    key      INTEGER PRIMARY KEY AUTOINCREMENT,
    stack    INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    name     TEXT NOT NULL,
    body     BLOB NOT NULL, -- sealed
    UNIQUE (stack, receiver, name)
);

CREATE TABLE memos (
    stack  INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    object TEXT NOT NULL,
    text   TEXT NOT NULL,
    since  INTEGER NOT NULL,
    until  INTEGER NOT NULL,
    PRIMARY KEY (stack, object)
);

CREATE TABLE documents (
    id         TEXT PRIMARY KEY,
    provider   TEXT NOT NULL,
    project    TEXT NOT NULL,
    region     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    server     TEXT NOT NULL,
    body       BLOB NOT NULL, -- sealed
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
);
CREATE INDEX documents_by_server ON documents (project, kind, server);
