"""What people search for, kept for as long as the key `query_log` says."""
