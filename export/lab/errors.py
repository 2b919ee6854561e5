"""The lab's one kind of failure."""


class LabError(Exception):
    """The lab cannot run here, or a scenario's traffic did not happen. The message is one line for the user."""
