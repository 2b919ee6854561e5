"""Attacks between test hosts, and forged ones that are only written to files."""
