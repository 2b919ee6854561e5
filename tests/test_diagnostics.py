import os
import subprocess
import sys

PROGRAM = """
import logging
from sensor.diagnostics import log_in_background
log_in_background()
logging.warning("interface %s", "a\\n<0>b\\x1b[2J")
"""


def test_text_from_outside_stays_on_its_line():
    logged = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    assert logged == "flowhawk: interface a\\n<0>b\\x1b[2J\n"


def test_the_journal_is_told_each_lines_priority(tmp_path):
    with (tmp_path / "journal").open("w") as stream:
        identity = os.fstat(stream.fileno())
        environment = os.environ | {"JOURNAL_STREAM": f"{identity.st_dev}:{identity.st_ino}"}
        subprocess.run([sys.executable, "-c", PROGRAM], stderr=stream, env=environment, check=True)
    assert (tmp_path / "journal").read_text().startswith("<4>interface")


def test_no_socket_takes_the_number_of_a_closed_standard_stream():
    program = f"{PROGRAM}\nimport socket, sys\nsys.exit(socket.socket().fileno())"
    assert subprocess.run(["sh", "-c", 'exec "$@" >&- 2>&-', "sh", sys.executable, "-c", program]).returncode == 3
