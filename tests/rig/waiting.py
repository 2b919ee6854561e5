import time

#: Generous, since it costs nothing unless a test fails.
PATIENCE_S = 60


def wait_for(condition, explain=lambda: "", patience_s=PATIENCE_S):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return value
