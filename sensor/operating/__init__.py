"""The commands for whoever operates a sensor: `status`, `check-config` and `test-alert`."""
