-- Times are seconds since the epoch.

CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO settings VALUES
    ('change', 0),  -- The newest change number.
    ('identity', lower(hex(randomblob(8))));  -- Tells this store's index from another store's.

CREATE TABLE urls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,  -- With its port, unless that is the default.
    source TEXT,
    role TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    target_id INTEGER,  -- Where it redirects to, or what it is a duplicate of.
    first_seen REAL NOT NULL,

    -- How it was found.
    origin TEXT NOT NULL,
    root INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    hops INTEGER NOT NULL,  -- Redirects that led here.
    rule,  -- The spider's own note, a number or text, of the Rule or Request that found it.
    referrer_id INTEGER,
    listed REAL,
    listed_modified REAL,
    listed_title TEXT NOT NULL,
    inlinks INTEGER NOT NULL DEFAULT 0,
    relinked INTEGER NOT NULL DEFAULT 0,  -- The change number at which its inbound links last changed.

    -- The schedule. A URL whose time has come is made ready, and is then leased by lane and priority.
    due REAL,
    ready INTEGER NOT NULL,
    lane INTEGER NOT NULL,
    priority REAL NOT NULL,
    lease INTEGER,

    -- The last fetch, and the history that the next is planned from.
    fetched REAL,
    result TEXT,
    status INTEGER,
    permanent INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    trouble TEXT NOT NULL,  -- Why the last fetch brought nothing, where that leaves the state as it was.
    etag TEXT,
    last_modified TEXT,
    digest TEXT,
    history TEXT,
    barren TEXT  -- The family of URLs it is charged to, if it brought nothing new.
);
CREATE INDEX urls_ready ON urls (source, host, lane, priority DESC, inlinks DESC) WHERE ready;
CREATE INDEX urls_due ON urls (source, due) WHERE NOT ready AND lease IS NULL AND due IS NOT NULL;
CREATE INDEX urls_leased ON urls (source) WHERE lease IS NOT NULL;
CREATE INDEX urls_roots ON urls (host) WHERE root;
CREATE INDEX urls_trapped ON urls (host) WHERE state = 'rejected' AND fetched IS NULL;
CREATE INDEX urls_targets ON urls (target_id) WHERE target_id IS NOT NULL;

-- Followed links between pages. Links to a page that moved for good point at its new URL.
CREATE TABLE links (
    from_id INTEGER NOT NULL,
    to_id INTEGER NOT NULL,
    anchor TEXT NOT NULL,
    PRIMARY KEY (from_id, to_id)
) WITHOUT ROWID;
CREATE INDEX links_inbound ON links (to_id);

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL UNIQUE,
    inlinks INTEGER NOT NULL DEFAULT 0,  -- Pages on other hosts that link to it.
    paused_until REAL,
    trouble TEXT,  -- Why it was last paused, until it answers again.
    probed INTEGER NOT NULL DEFAULT 0,
    not_found TEXT,  -- The page it answers a made-up URL with, if that is no 404.
    mirror_of TEXT
);

-- How often two hosts served the same text at the same path, and how much recent differences speak against it.
CREATE TABLE host_pairs (
    original TEXT NOT NULL,
    copy TEXT NOT NULL,
    same INTEGER NOT NULL,
    doubt INTEGER NOT NULL,
    PRIMARY KEY (original, copy)
) WITHOUT ROWID;
CREATE INDEX host_pairs_copy ON host_pairs (copy);

-- Fetches that brought nothing new, charged to what asked for them: a family of URLs, or a sitemap's dates.
CREATE TABLE debts (
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    debt INTEGER NOT NULL,
    PRIMARY KEY (host, name)
) WITHOUT ROWID;

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    reading TEXT,  -- A digest of the keys that its pages were last read with.
    elected INTEGER NOT NULL DEFAULT 0,  -- The change number up to which links have been weighed among duplicates.
    last_crawl REAL,
    last_success REAL,
    changes REAL NOT NULL DEFAULT 0,  -- Changes seen in its pages,
    watched REAL NOT NULL DEFAULT 0,  -- over this many seconds.
    notes TEXT NOT NULL DEFAULT '[]'  -- What its last crawl had to report.
) WITHOUT ROWID;

CREATE TABLE runs (
    source TEXT NOT NULL,
    started REAL NOT NULL,
    fetched INTEGER NOT NULL,
    added INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    words INTEGER NOT NULL,  -- In the added and changed documents.
    missed INTEGER NOT NULL,  -- Pages that were new, or had been documents, and gave none.
    PRIMARY KEY (source, started)
) WITHOUT ROWID;

CREATE TABLE removals (pattern TEXT PRIMARY KEY, removed REAL NOT NULL) WITHOUT ROWID;
