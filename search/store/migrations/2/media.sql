-- The pages that show an image, audio or video. Its document is made from the page that says most about it.
CREATE TABLE showings (
    url_id INTEGER NOT NULL,
    page_id INTEGER NOT NULL,  -- A document.
    words INTEGER NOT NULL,  -- In its title, alt text and caption on that page.
    PRIMARY KEY (page_id, url_id)
) WITHOUT ROWID;
CREATE INDEX showings_best ON showings (url_id, words DESC, page_id);

-- The poster and the subtitles of audio or video.
CREATE TABLE media_parts (
    url_id INTEGER NOT NULL,
    part_id INTEGER NOT NULL,
    PRIMARY KEY (url_id, part_id)
) WITHOUT ROWID;
CREATE INDEX media_parts_used ON media_parts (part_id);

-- What is kept of each media file that was fetched and may be listed.
CREATE TABLE media_files (
    url_id INTEGER PRIMARY KEY,
    text TEXT NOT NULL,  -- Of subtitles.
    thumbnail BLOB NOT NULL  -- JPEG, or empty.
);

-- Media belong to their pages, so they count towards no limit on documents.
DROP TRIGGER tally_added;
DROP TRIGGER tally_changed;
DROP TRIGGER tally_deleted;
CREATE TRIGGER tally_added AFTER INSERT ON documents WHEN new.type NOT IN ('image', 'audio', 'video') BEGIN
    INSERT INTO tallies VALUES (coalesce(new.source, ''), new.host, new.searchable)
    ON CONFLICT DO UPDATE SET documents = documents + new.searchable;
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF searchable, source, host ON documents
WHEN new.type NOT IN ('image', 'audio', 'video') BEGIN
    UPDATE tallies SET documents = documents - old.searchable WHERE source = coalesce(old.source, '') AND host = old.host;
    INSERT INTO tallies VALUES (coalesce(new.source, ''), new.host, new.searchable)
    ON CONFLICT DO UPDATE SET documents = documents + new.searchable;
END;
CREATE TRIGGER tally_deleted AFTER DELETE ON documents WHEN old.type NOT IN ('image', 'audio', 'video') BEGIN
    UPDATE tallies SET documents = documents - old.searchable WHERE source = coalesce(old.source, '') AND host = old.host;
END;
