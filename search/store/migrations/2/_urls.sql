-- `reason` and `trouble` now hold a cause as JSON (search/causes.py). The sentences of format 1 stay as plain text.
ALTER TABLE urls RENAME COLUMN lane TO tier;
ALTER TABLE urls ADD COLUMN listed_offset INTEGER;  -- The publisher's offset from UTC for `listed`, in seconds.
