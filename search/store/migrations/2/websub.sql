-- WebSub: a row for each hub that a feed names.
CREATE TABLE subscriptions (
    id TEXT PRIMARY KEY,  -- The end of the callback URL, which only the hub learns.
    url_id INTEGER NOT NULL,  -- The feed.
    hub TEXT NOT NULL,
    topic TEXT NOT NULL,  -- The URL by which the hub knows the feed.
    secret TEXT NOT NULL,
    advertised INTEGER NOT NULL DEFAULT 1,  -- The feed still names this hub and topic.
    mode TEXT NOT NULL DEFAULT '',  -- What the hub was last asked for: subscribe or unsubscribe.
    callback TEXT NOT NULL DEFAULT '',  -- The URL that it was given.
    attempts INTEGER NOT NULL DEFAULT 0,  -- Requests since it last verified one.
    due REAL NOT NULL DEFAULT 0,  -- When to renew, or to try again.
    expires REAL,  -- The end of the lease.
    error TEXT NOT NULL DEFAULT '',
    pushed REAL,  -- When the last push came.
    pending INTEGER NOT NULL DEFAULT 0,  -- The feed is not yet queued for that push.
    UNIQUE (url_id, hub, topic)
);
