-- The text that a feed gives for a URL, until its page turns out to have text of its own.
CREATE TABLE feed_texts (
    url_id INTEGER PRIMARY KEY,
    content TEXT NOT NULL  -- JSON
);
CREATE TRIGGER feed_text_unwanted AFTER UPDATE OF state ON urls
WHEN new.state IN ('blocked', 'gone', 'noindex', 'out_of_scope', 'robots') BEGIN
    DELETE FROM feed_texts WHERE url_id = new.id;
END;
