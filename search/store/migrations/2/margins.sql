-- What the pages under a host, or under one of its upper folders, repeat in their margins.
CREATE TABLE folders (
    prefix TEXT PRIMARY KEY,  -- Such as https://example.org/docs/
    sample TEXT NOT NULL,  -- JSON: the [rank, id] of each document that is compared.
    lines TEXT NOT NULL  -- JSON: the CRC-32 of each line that most of them have.
) WITHOUT ROWID;
CREATE INDEX documents_pages ON documents (url) WHERE type = 'html';
