-- Hosts that have sent an empty shell. Under render = "auto", their other thin pages are rendered too.
CREATE TABLE shell_hosts (host TEXT PRIMARY KEY) WITHOUT ROWID;
