"""The SQLite history of alerts, which the daemon writes and `flowhawk alerts` and the dashboard read."""
