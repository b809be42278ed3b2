-- Saved searches. Each has one destination.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    query TEXT NOT NULL,
    match TEXT NOT NULL,
    channel TEXT NOT NULL,
    address TEXT NOT NULL,
    since INTEGER NOT NULL,  -- The store's change number when it was added. What is no newer is the past.
    error TEXT NOT NULL DEFAULT '',  -- Why the last delivery failed, if it did.
    UNIQUE (query, match, channel, address)
);

-- The matching documents that an alert has dealt with, by reporting them or passing them over.
CREATE TABLE alert_matches (
    alert_id INTEGER NOT NULL,
    document_id INTEGER NOT NULL,
    PRIMARY KEY (alert_id, document_id)
) WITHOUT ROWID;

-- Messages that wait to be delivered.
CREATE TABLE alert_messages (
    id INTEGER PRIMARY KEY,
    alert_id INTEGER NOT NULL,
    key TEXT NOT NULL,  -- The same at every attempt, so that a receiver can tell a repeat.
    matches TEXT NOT NULL  -- JSON
);
CREATE INDEX alert_messages_alert ON alert_messages (alert_id);
