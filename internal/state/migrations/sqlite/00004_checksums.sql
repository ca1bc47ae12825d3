-- +goose Up

-- SQLite cannot tell a changed byte within a row, and a changed id or property would plan a
-- replacement. So the rows that plans are made from have checksums. Any statement that writes
-- a row clears its sum, and anneal's next commit works it out again.
CREATE TABLE checksums (
    stack  INTEGER NOT NULL,
    object INTEGER NOT NULL, -- an object's key; -1 for the stack's own row; -1 less the key of an operation
    sum    INTEGER,
    PRIMARY KEY (stack, object)
) WITHOUT ROWID;
CREATE INDEX checksums_due ON checksums (stack, object) WHERE sum IS NULL;

INSERT INTO checksums (stack, object) SELECT key, -1 FROM stacks UNION ALL SELECT stack, key FROM objects
    UNION ALL SELECT stack, -1 - key FROM operations;

-- +goose StatementBegin
CREATE TRIGGER stack_added AFTER INSERT ON stacks BEGIN
    INSERT INTO checksums VALUES (new.key, -1, NULL);
END;
CREATE TRIGGER stack_changed AFTER UPDATE ON stacks BEGIN
    UPDATE checksums SET stack = new.key, sum = NULL WHERE stack = old.key AND object = -1;
END;
CREATE TRIGGER stack_removed AFTER DELETE ON stacks BEGIN
    DELETE FROM checksums WHERE stack = old.key AND object = -1;
END;
CREATE TRIGGER object_added AFTER INSERT ON objects BEGIN
    INSERT INTO checksums VALUES (new.stack, new.key, NULL);
END;
CREATE TRIGGER object_changed AFTER UPDATE ON objects BEGIN
    UPDATE checksums SET stack = new.stack, object = new.key, sum = NULL WHERE stack = old.stack AND object = old.key;
END;
CREATE TRIGGER object_removed AFTER DELETE ON objects BEGIN
    DELETE FROM checksums WHERE stack = old.stack AND object = old.key;
END;
CREATE TRIGGER operation_added AFTER INSERT ON operations BEGIN
    INSERT INTO checksums VALUES (new.stack, -1 - new.key, NULL);
END;
CREATE TRIGGER operation_changed AFTER UPDATE ON operations BEGIN
    UPDATE checksums SET stack = new.stack, object = -1 - new.key, sum = NULL WHERE stack = old.stack AND object = -1 - old.key;
END;
CREATE TRIGGER operation_removed AFTER DELETE ON operations BEGIN
    DELETE FROM checksums WHERE stack = old.stack AND object = -1 - old.key;
END;
-- +goose StatementEnd
