-- +goose Up

-- How stacks bear on each other. exports is a map of values; the others are JSON lists of names.
ALTER TABLE stacks ADD COLUMN exports TEXT NOT NULL DEFAULT 'null';
ALTER TABLE stacks ADD COLUMN imports TEXT NOT NULL DEFAULT 'null';
ALTER TABLE stacks ADD COLUMN fed_by  TEXT NOT NULL DEFAULT 'null';
