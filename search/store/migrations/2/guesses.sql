-- What is known of a host's query parameters (search/discovery/sessions.py).
CREATE TABLE parameters (
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    source TEXT,
    is_session INTEGER NOT NULL,  -- It is taken for a session id, and dropped from links.
    tested REAL NOT NULL,  -- When that was last put to the test.
    urls INTEGER NOT NULL,  -- How many it has been dropped from.
    examples TEXT NOT NULL,  -- JSON, like the next two.
    kept_on TEXT NOT NULL,  -- The paths on which it is known to choose the page.
    sampled_on TEXT NOT NULL,  -- The paths on which it has been tested since `tested`.
    PRIMARY KEY (host, name)
) WITHOUT ROWID;

ALTER TABLE hosts ADD COLUMN mirror_since REAL NOT NULL DEFAULT 0;

-- The URLs that a guess keeps out of the results.
DROP INDEX urls_trapped;
CREATE INDEX urls_guessed ON urls (host) WHERE substr(reason, 1, 8) = '["guess_';

-- Format 1's guesses get their causes. The next crawl reconsiders them (search/discovery/reconsider.py).
UPDATE urls SET reason = json_array(
    CASE
        WHEN reason LIKE 'It looks like part of a crawler trap%' THEN 'guess_trap'
        WHEN reason LIKE 'It is a "not found" page%' THEN 'guess_soft_404'
        WHEN reason LIKE 'It is fetched without its session id%' THEN 'guess_session_id'
        ELSE 'guess_mirror'
    END, reason, json_object())
WHERE reason LIKE 'It looks like part of a crawler trap%' OR reason LIKE 'It is a "not found" page%'
    OR reason LIKE 'It is fetched without its session id%' OR reason LIKE '% is a mirror of %, so it is not fetched.';
INSERT INTO parameters
    SELECT host, substr(name, 9), (SELECT source FROM urls WHERE urls.host = debts.host), 1, 0, 0, '[]', '[]', '[]'
    FROM debts WHERE name LIKE 'session %';
DELETE FROM debts WHERE name = 'barren' OR name GLOB 'session *' OR name GLOB 'shape *' OR name GLOB 'family *'
    OR name GLOB 'filters *' OR name GLOB 'page *';
UPDATE urls SET barren = NULL WHERE barren IS NOT NULL;
UPDATE hosts SET not_found = NULL, probed = 0;
INSERT INTO settings SELECT 'guesses', 'format 1' WHERE EXISTS (SELECT 1 FROM urls);
