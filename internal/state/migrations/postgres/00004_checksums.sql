-- +goose Up

-- Nothing to do: PostgreSQL has checksums of its own, for whole pages.
SELECT 1;
