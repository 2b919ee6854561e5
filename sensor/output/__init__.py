"""Alert formats, their delivery, and metrics."""
