ALTER TABLE alerts ADD COLUMN every REAL NOT NULL DEFAULT 0;  -- Seconds between digests. With 0, matches go out at once.
ALTER TABLE alerts ADD COLUMN due REAL NOT NULL DEFAULT 0;  -- When the next digest is.
ALTER TABLE alerts ADD COLUMN retry_at REAL NOT NULL DEFAULT 0;  -- The receiver asked for no message before then.
ALTER TABLE alert_messages ADD COLUMN held INTEGER NOT NULL DEFAULT 0;  -- Its matches wait for the next digest.
