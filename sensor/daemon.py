"""The live sensor. It owns the sockets, clocks and signals, and drives the pipeline with them."""

import logging
import select
import signal
import socket
import time
from collections.abc import Callable

from sensor import __version__
from sensor.capture.interfaces import own_networks
from sensor.capture.live import Capture, CaptureSettings
from sensor.capture.ring import BLOCK_TIMEOUT_MS
from sensor.clock import SECOND
from sensor.config import Config
from sensor.errors import InputError
from sensor.output.ecs import Alert
from sensor.output.metrics import Metrics
from sensor.output.outputs import Outputs, plan_outputs
from sensor.pipeline import Pipeline, Policy

log = logging.getLogger(__name__)

#: A packet can sit in an unfinished block for two timeouts, so the pipeline's clock stays this far behind ours.
RING_LAG = (2 * BLOCK_TIMEOUT_MS + 5) * 1000
#: The longest that packets are read without scoring what is waiting and looking at signals.
TURN_S = 0.025
CHORES_S, ADDRESSES_S, DROP_WARNING_S = 1.0, 30.0, 60.0


def wall_clock() -> int:
    return time.time_ns() // 1000


class Daemon:
    def __init__(self, read_config: Callable[[], Config], wait_for_interfaces: bool) -> None:
        """Raises InputError if the sensor cannot start. `read_config` is called again at each reload."""
        self._read_config = read_config
        self._signals = _catch_signals()
        self.config = read_config()
        self.captures: list[Capture] = []
        self._numbered_names: list[str] = []
        self._open_captures(self.config)
        for capture in self.captures:
            if (problem := capture.missing()) and not wait_for_interfaces:
                raise InputError(problem)
        destinations = plan_outputs(self.config)
        self.pipeline = Pipeline(self.config, socket.gethostname(), self._send)
        self.pipeline.writer.interfaces = self._numbered_names
        self.outputs = Outputs()
        self.outputs.apply(destinations, self.config.queue_alerts)
        self.metrics = Metrics(self.pipeline, lambda: self.captures, self.outputs)
        self._chores_at = self._addresses_at = self._drop_warning_at = time.monotonic()
        self._reported_drops = 0

    def run(self) -> None:
        log.info("flowhawk %s with model %s", __version__, self.pipeline.policy.scorer.bundle.id)
        self._do_chores()
        while True:
            caught = self._wait()
            self._read_packets()
            if signal.SIGTERM in caught or signal.SIGINT in caught:
                break
            if signal.SIGHUP in caught:
                self._reload()
            if time.monotonic() - self._chores_at >= CHORES_S:
                self._do_chores()
        self._stop()

    def _wait(self) -> bytes:
        """Sleeps until there is a block, a signal or something due. Returns the numbers of the signals."""
        next_timer = self.pipeline.time_to_next_timer() / SECOND
        timeout_s = min(self._chores_at + CHORES_S - time.monotonic(), max(next_timer, 0.005))
        sockets = [self._signals, *(capture.socket for capture in self.captures)]
        readable = select.select(sockets, [], [], max(0.0, timeout_s))[0]
        for capture in self.captures:
            if capture.socket in readable and capture.ring.waiting_since() is None:
                capture.check(0)  # it woke us with an error, such as the link going down
        return self._signals.recv(64) if self._signals in readable else b""

    def _read_packets(self) -> None:
        """Feeds the waiting blocks, the oldest first, for one turn at most."""
        deadline = time.monotonic() + TURN_S
        while time.monotonic() < deadline:
            now = wall_clock()
            waiting = [(since, index) for index, since in enumerate(self._waiting_since()) if since is not None]
            if not waiting:
                self.pipeline.advance(now - RING_LAG)
                break
            capture = self.captures[min(waiting)[1]]
            self.pipeline.feed(capture.take())
            capture.ring.give_back()
        self.pipeline.flush()

    def _waiting_since(self) -> list[int | None]:
        return [capture.ring.waiting_since() for capture in self.captures]

    def _send(self, alert: Alert, decided_at: int | None) -> None:
        self.outputs.put(alert)
        if decided_at is not None:
            self.metrics.latency.observe(max(0, wall_clock() - decided_at) / SECOND)

    def _do_chores(self) -> None:
        now = time.monotonic()
        elapsed_s, self._chores_at = now - self._chores_at, now
        was_up = [capture.is_up for capture in self.captures]
        self.metrics.serve(self.config.metrics_address)
        for capture in self.captures:
            capture.check(elapsed_s)
            self._numbered_names[capture.number] = capture.name
        if now >= self._addresses_at or was_up != [capture.is_up for capture in self.captures]:
            self._addresses_at = now + ADDRESSES_S
            self.pipeline.own_networks = own_networks()
        drops = sum(capture.dropped for capture in self.captures)
        if drops > self._reported_drops and now >= self._drop_warning_at:
            log.warning("cannot keep up: %d packets dropped; see `filter` and `ring_mb`", drops - self._reported_drops)
            self._reported_drops, self._drop_warning_at = drops, now + DROP_WARNING_S
        for outbox in self.outputs.outboxes:
            if not outbox.is_alive():
                raise RuntimeError(f"the thread that sends to {outbox.description} has died")

    def _open_captures(self, config: Config) -> None:
        """Keeps the captures whose settings are the same. If one cannot be opened, nothing changes."""
        names: list[str | None] = [*dict.fromkeys(config.interfaces)] or [None]
        wanted = [CaptureSettings(name, config.promiscuous, config.filter, config.ring_mb) for name in names]
        old = {capture.settings: capture for capture in self.captures}
        captures = []
        for settings in wanted:
            if settings in old:
                captures.append(old.pop(settings))
            else:
                captures.append(Capture(settings, len(self._numbered_names)))
                self._numbered_names.append("")
        self.captures = captures
        for capture in old.values():
            capture.close()

    def _reload(self) -> None:
        try:
            config = self._read_config()
            policy, destinations = Policy(config), plan_outputs(config)
            self._open_captures(config)
        except (InputError, OSError) as error:
            log.error("reload refused, so the old settings stay: %s", error)
            self.metrics.reload_failed = True
            return
        if config.limits != self.config.limits:
            log.warning("`limits` change only with a restart")
        self.config = config
        self.pipeline.apply(policy)
        self.outputs.apply(destinations, config.queue_alerts)
        self.metrics.reload_failed = False
        self._do_chores()
        log.info("reloaded, with model %s and %d allow rules", policy.scorer.bundle.id, len(config.allow))

    def _stop(self) -> None:
        time.sleep(RING_LAG / SECOND)  # for the kernel to hand over the last block
        self._read_packets()
        self.pipeline.finish()
        self.outputs.close()
        packets, alerts = sum(capture.packets for capture in self.captures), self.pipeline.alerts.total()
        log.info("stopped after %d packets and %d alerts", packets, alerts)


def _catch_signals() -> socket.socket:
    """A socket on which each signal arrives as a byte."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader
