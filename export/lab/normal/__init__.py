"""Patterns of normal traffic. Each adds its own hosts, servers and loads, so that any of them can share a scene."""
