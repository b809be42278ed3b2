ALTER TABLE documents ADD COLUMN version INTEGER NOT NULL DEFAULT 1;  -- The highest number that a version has had.
ALTER TABLE documents ADD COLUMN expires REAL;  -- When its publisher wants it out of the results.
ALTER TABLE documents ADD COLUMN written REAL;  -- When it got its change number, by this machine's clock.
ALTER TABLE documents ADD COLUMN damaged INTEGER NOT NULL DEFAULT 0;  -- `check` wants it stored anew.
CREATE INDEX documents_expires ON documents (expires) WHERE searchable AND expires IS NOT NULL;

ALTER TABLE contents ADD COLUMN checksum INTEGER;  -- Of the document's URL and title, and the content.

ALTER TABLE versions ADD COLUMN number INTEGER;  -- Counts a document's versions from 1, and never changes.
ALTER TABLE versions ADD COLUMN authors TEXT NOT NULL DEFAULT '[]';  -- JSON
ALTER TABLE versions ADD COLUMN published REAL;
ALTER TABLE versions ADD COLUMN utc_offset INTEGER;
ALTER TABLE versions ADD COLUMN checksum INTEGER;  -- Of the URL, title, text, authors and date.
ALTER TABLE versions ADD COLUMN body_checksum INTEGER;  -- Of the status, headers and body.
