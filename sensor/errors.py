"""The one exception that is shown to users without a traceback."""


class InputError(Exception):
    """Bad input. The message is one line that names the file or key, the cause and, if there is one, the fix."""
