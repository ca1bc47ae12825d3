-- +goose Up

-- This is format 3 of ../sqlite, whose files explain the columns. Later formats have one number in both.
CREATE TABLE seal (
    one   INTEGER PRIMARY KEY CHECK (one = 1),
    proof BYTEA NOT NULL
);

CREATE TABLE stacks (
    key           BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    id            TEXT NOT NULL UNIQUE,
    provider      TEXT NOT NULL,
    project       TEXT NOT NULL,
    region        TEXT NOT NULL,
    name          TEXT COLLATE "C" NOT NULL,
    action        TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    reason        TEXT NOT NULL DEFAULT '',
    revision      BIGINT NOT NULL DEFAULT 0,
    good_revision BIGINT NOT NULL DEFAULT 0,
    parameters    TEXT NOT NULL DEFAULT 'null',
    outputs       TEXT NOT NULL DEFAULT 'null',
    epoch         BIGINT NOT NULL DEFAULT 0,
    next_object   BIGINT NOT NULL DEFAULT 1,
    created_at    BIGINT NOT NULL,
    updated_at    BIGINT NOT NULL,
    exports       TEXT NOT NULL DEFAULT 'null',
    imports       TEXT NOT NULL DEFAULT 'null',
    fed_by        TEXT NOT NULL DEFAULT 'null',
    description   TEXT NOT NULL DEFAULT '',
    settings      TEXT NOT NULL DEFAULT '{}',
    UNIQUE (provider, project, region, name)
);

CREATE TABLE revisions (
    stack      BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    definition BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    automatic  BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (stack, number)
);

CREATE TABLE objects (
    stack      BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    key        BIGINT NOT NULL,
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
    created_at BIGINT NOT NULL,
    unhealthy  TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (stack, key)
);
CREATE INDEX objects_by_id ON objects USING hash (id);

CREATE TABLE events (
    key     BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    stack   BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    time    BIGINT NOT NULL,
    address TEXT NOT NULL,
    type    TEXT NOT NULL,
    id      TEXT NOT NULL,
    action  TEXT NOT NULL,
    outcome TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX events_by_stack ON events (stack, key);

CREATE TABLE statuses (
    stack    BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    address  TEXT NOT NULL,
    type     TEXT NOT NULL,
    action   TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    reason   TEXT NOT NULL,
    awaiting TEXT NOT NULL,
    hook     TEXT NOT NULL,
    needs    TEXT NOT NULL,
    time     BIGINT NOT NULL,
    PRIMARY KEY (stack, address)
);

CREATE TABLE operations (
    key        BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    stack      BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    action     TEXT NOT NULL,
    request    TEXT NOT NULL,
    definition BYTEA,
    begun      BOOLEAN NOT NULL DEFAULT FALSE,
    cancel     TEXT NOT NULL DEFAULT '',
    attempts   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX operations_by_stack ON operations (stack, key);

CREATE TABLE signals (
    key      BIGINT PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    stack    BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    name     TEXT NOT NULL,
    body     BYTEA NOT NULL,
    UNIQUE (stack, receiver, name)
);

CREATE TABLE memos (
    stack  BIGINT NOT NULL REFERENCES stacks ON DELETE CASCADE,
    object TEXT NOT NULL,
    text   TEXT NOT NULL,
    since  BIGINT NOT NULL,
    until  BIGINT NOT NULL,
    PRIMARY KEY (stack, object)
);

CREATE TABLE documents (
    id         TEXT PRIMARY KEY,
    provider   TEXT NOT NULL,
    project    TEXT NOT NULL,
    region     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    server     TEXT NOT NULL,
    body       BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX documents_by_server ON documents (project, kind, server);
