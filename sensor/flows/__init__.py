"""Packets become connections, and connections become feature rows."""
