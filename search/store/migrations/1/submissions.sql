-- URLs from the public form that wait for the owner's review.
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    submitted REAL NOT NULL
);

-- IndexNow keys, each with the file that is to prove it.
CREATE TABLE site_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    location TEXT NOT NULL,  -- The key file that the site named.
    key TEXT NOT NULL,
    host TEXT NOT NULL,
    file TEXT NOT NULL,  -- The URL table's key for where the file is being fetched, after `hops` redirects.
    hops INTEGER NOT NULL DEFAULT 0,
    proof TEXT NOT NULL,
    reason TEXT NOT NULL DEFAULT '',  -- Why it was refused.
    since REAL NOT NULL,  -- When its file was last checked; until then, when it was first used.
    UNIQUE (location, key)
);
CREATE INDEX site_keys_file ON site_keys (file);

-- URLs that were announced with a key that is not proven yet.
CREATE TABLE announced (key_id INTEGER NOT NULL, url TEXT NOT NULL, PRIMARY KEY (key_id, url)) WITHOUT ROWID;
