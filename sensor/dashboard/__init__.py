"""The web dashboard, a process of its own."""
