-- A document keeps its id for life, through edits and moves, and no id is used twice.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url_id INTEGER NOT NULL UNIQUE,
    change INTEGER NOT NULL UNIQUE,  -- Raised whenever anything that search depends on changes.
    searchable INTEGER NOT NULL,  -- Duplicates and pages that have gone are kept, and are not searchable.
    story INTEGER NOT NULL,  -- Shared by documents that are folded into one hit; mostly its own id.
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    source TEXT,
    type TEXT NOT NULL,
    language TEXT,
    published REAL,
    title TEXT NOT NULL,
    paywalled INTEGER NOT NULL,
    noarchive INTEGER NOT NULL,
    nosnippet INTEGER NOT NULL,
    canonical TEXT,
    digest TEXT NOT NULL,
    length INTEGER NOT NULL,  -- Of the page, in bytes.
    status INTEGER,
    ip TEXT,
    first_seen REAL NOT NULL,
    fetched REAL NOT NULL,
    changed REAL NOT NULL,
    hidden REAL,  -- When it left the results, if it is to be purged.
    shown REAL NOT NULL DEFAULT 0  -- Times shown in results, with older ones fading.
);
CREATE INDEX documents_digest ON documents (digest, searchable);
CREATE INDEX documents_canonical ON documents (canonical) WHERE canonical != url;
CREATE INDEX documents_story ON documents (story);
CREATE INDEX documents_age ON documents (source, coalesce(published, first_seen)) WHERE searchable;
CREATE INDEX documents_hidden ON documents (hidden) WHERE hidden IS NOT NULL;

-- Searchable documents, counted as they come and go.
CREATE TABLE tallies (
    source TEXT NOT NULL,
    host TEXT NOT NULL,
    documents INTEGER NOT NULL,
    PRIMARY KEY (source, host)
) WITHOUT ROWID;
CREATE TRIGGER tally_added AFTER INSERT ON documents BEGIN
    INSERT INTO tallies VALUES (coalesce(new.source, ''), new.host, new.searchable)
    ON CONFLICT DO UPDATE SET documents = documents + new.searchable;
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF searchable, source, host ON documents BEGIN
    UPDATE tallies SET documents = documents - old.searchable WHERE source = coalesce(old.source, '') AND host = old.host;
    INSERT INTO tallies VALUES (coalesce(new.source, ''), new.host, new.searchable)
    ON CONFLICT DO UPDATE SET documents = documents + new.searchable;
END;
CREATE TRIGGER tally_deleted AFTER DELETE ON documents BEGIN
    UPDATE tallies SET documents = documents - old.searchable WHERE source = coalesce(old.source, '') AND host = old.host;
END;

-- The bulky fields, apart so that scans of `documents` stay quick: zstd-compressed JSON.
CREATE TABLE contents (document_id INTEGER PRIMARY KEY, bands TEXT NOT NULL, content BLOB NOT NULL);

CREATE TABLE tombstones (change INTEGER PRIMARY KEY, document_id INTEGER NOT NULL);

-- Each title and text that a document has had, the current one included, with the page it came from.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    document_id INTEGER NOT NULL,
    fetched REAL NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    status INTEGER,
    headers TEXT,  -- JSON pairs. This and `body` are null for a document imported as text.
    text BLOB NOT NULL,  -- zstd
    body BLOB  -- zstd
);
CREATE INDEX versions_document ON versions (document_id, fetched);

-- MinHash bands, for finding near-identical documents without a scan.
CREATE TABLE bands (
    band INTEGER NOT NULL,
    document_id INTEGER NOT NULL,
    PRIMARY KEY (band, document_id)
) WITHOUT ROWID;
