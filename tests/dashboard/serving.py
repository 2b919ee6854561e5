"""A dashboard in a process of its own."""

import re
import socket
import subprocess
from contextlib import contextmanager

from tests.rig.sensor import FLOWHAWK


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def serving(*arguments, **options):
    """Gives the process, and the URL that it announces once it listens."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen((*FLOWHAWK, *arguments), **streams, **options) as process:
        try:
            said = ""
            while not (url := re.search(r"http://\S+", said)):
                said += (line := process.stdout.readline())
                assert line, said
            yield process, url[0]
        finally:
            process.terminate()
