ALTER TABLE sources ADD COLUMN fetches INTEGER NOT NULL DEFAULT 0;  -- Ever made,
ALTER TABLE sources ADD COLUMN errors INTEGER NOT NULL DEFAULT 0;  -- and those of them that failed.
ALTER TABLE sources ADD COLUMN heartbeat REAL;  -- The last sign of life of a crawl that has not ended.
UPDATE sources SET fetches = (SELECT total(fetched) FROM runs WHERE source = name);

-- Whether all that matches the pattern has left the store and the index.
ALTER TABLE removals ADD COLUMN finished INTEGER NOT NULL DEFAULT 0;

CREATE INDEX urls_embedded ON urls (referrer_id) WHERE origin = 'embedded';
