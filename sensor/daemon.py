"""The live sensor. It owns the sockets, clocks and signals, and drives the pipeline with them."""

import logging
import select
import signal
import socket
import time
from collections.abc import Callable

from sensor import __version__
from sensor.capture.captures import Captures
from sensor.capture.interfaces import own_networks
from sensor.capture.ring import BLOCK_TIMEOUT_MS
from sensor.clock import SECOND
from sensor.config import Config
from sensor.diagnostics import log_in_background, printable
from sensor.errors import InputError
from sensor.history.gauge import Gauge
from sensor.history.sink import plan_history
from sensor.output.ecs import Alert
from sensor.output.monitor import Monitor
from sensor.output.outputs import Outputs, plan_outputs
from sensor.own_traffic import OwnTraffic
from sensor.pipeline import Pipeline, Policy
from sensor.service import Supervisor

log = logging.getLogger(__name__)

#: A packet can sit in an unfinished block for two timeouts, so the pipeline's clock stays this far behind ours.
RING_LAG = (2 * BLOCK_TIMEOUT_MS + 5) * 1000
#: The longest that packets are read without scoring what is waiting and looking at signals.
TURN_S = 0.025
#: The longest that packets are still read after a signal to stop.
LAST_TURN_S = 1.0
CHORES_S, ADDRESSES_S, DROP_WARNING_S = 1.0, 10.0, 60.0


def wall_clock() -> int:
    return time.time_ns() // 1000


class Daemon:
    def __init__(self, read_config: Callable[[], Config], named_by_hand: bool = False) -> None:
        """Raises InputError if the sensor cannot start. `read_config` is called again at each reload."""
        log_in_background()
        self._read_config = read_config
        self._supervisor = Supervisor()
        self._signals = _catch_signals()
        self.config = read_config()
        self.captures = Captures(self.config)
        # A name typed by hand is more likely misspelt than late; one in a file may belong to a link that is not up yet.
        waits = self._supervisor.is_present or (self.config.interfaces and not named_by_hand)
        for capture in self.captures:
            if (problem := capture.missing()) and not waits:
                raise InputError(problem)
        self._gauge = Gauge()
        destinations = plan_outputs(self.config)
        self.pipeline = Pipeline(self.config, socket.gethostname(), self._send)
        self.pipeline.is_live = True
        self.pipeline.writer.interfaces = self.captures.names
        self.outputs = Outputs()
        self.outputs.apply(destinations + plan_history(self.config.history, self._gauge), self.config.queue_alerts)
        self._own_traffic = OwnTraffic()
        self.monitor = Monitor(self.pipeline, self.captures, self.outputs, self._own_traffic)
        self._chores_at = self._addresses_at = self._drop_warning_at = time.monotonic()
        self._reported_drops = 0
        self._links: list[tuple[str, bool]] = []

    def run(self) -> None:
        log.info("flowhawk %s with model %s", __version__, self.pipeline.policy.scorer.bundle.id)
        self._do_chores()
        self._supervisor.ready(self._summary())
        while True:
            caught = self._wait()
            self._read_packets(TURN_S)
            if signal.SIGTERM in caught or signal.SIGINT in caught:
                break
            if signal.SIGHUP in caught:
                self._supervisor.reloading()
                self._reload()
                self._supervisor.ready(self._summary())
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
                capture.check()  # it woke us with an error, such as the link going down
        return self._signals.recv(64) if self._signals in readable else b""

    def _read_packets(self, turn_s: float) -> None:
        """Feeds the waiting blocks, the oldest first, for one turn at most."""
        deadline = time.monotonic() + turn_s
        while time.monotonic() < deadline:
            now = wall_clock()
            capture = self.captures.longest_waiting()
            if capture is None:
                self.pipeline.advance(now - RING_LAG)
                break
            self.pipeline.feed(capture.take())
            capture.ring.give_back()
        self.pipeline.flush()

    def _send(self, alert: Alert, decided_at: int | None) -> None:
        self.outputs.put(alert)
        if decided_at is not None:
            self.monitor.metrics.latency.observe(max(0, wall_clock() - decided_at) / SECOND)

    def _do_chores(self) -> None:
        now = time.monotonic()
        elapsed_s, self._chores_at = now - self._chores_at, now
        self.captures.check(elapsed_s)
        links = [(capture.name, capture.is_up) for capture in self.captures]
        if now >= self._addresses_at or links != self._links:
            self._addresses_at, self._links = now + ADDRESSES_S, links
            self.pipeline.own_networks = own_networks()
        pipeline = self.pipeline
        self._own_traffic.excuse(pipeline.policy, self.config.allow, pipeline.own_networks, self.outputs.peers())
        self.monitor.serve(self.config.metrics_address)
        drops = sum(capture.dropped for capture in self.captures)
        self._reported_drops = min(self._reported_drops, drops)  # a reload may have replaced a capture
        if drops > self._reported_drops and now >= self._drop_warning_at:
            log.warning("cannot keep up: %d packets dropped; see `filter` and `ring_mb`", drops - self._reported_drops)
            self._reported_drops, self._drop_warning_at = drops, now + DROP_WARNING_S
        for outbox in self.outputs.outboxes:
            if not outbox.is_alive():
                raise RuntimeError(f"the thread that sends to {outbox.description} has died")
        self._gauge.read(time.time(), pipeline, self.monitor.health())
        self._supervisor.alive(self._summary())

    def _summary(self) -> str:
        health = self.monitor.health()
        names = ", ".join(interface.name for interface in health.interfaces)
        return printable("; ".join(health.problems) or f"capturing on {names} with model {health.model}")

    def _reload(self) -> None:
        try:
            config = self._read_config()
            policy, destinations = Policy(config), plan_outputs(config)
            self.captures.apply(config)
        except (InputError, OSError) as error:
            log.error("reload refused, so the old settings stay: %s", error)
            self.monitor.metrics.reload_error = str(error)
            return
        if config.limits != self.config.limits:
            log.warning("`limits` change only with a restart")
        self.config = config
        self.pipeline.apply(policy)
        self.outputs.apply(destinations + plan_history(config.history, self._gauge), config.queue_alerts)
        self.monitor.metrics.reload_error = None
        self._do_chores()
        log.info("reloaded, with model %s and %d allow rules", policy.scorer.bundle.id, len(config.allow))

    def _stop(self) -> None:
        self._supervisor.stopping()
        time.sleep(RING_LAG / SECOND)  # for the kernel to hand over the last block
        self._read_packets(LAST_TURN_S)
        self.pipeline.finish()
        self._gauge.read(time.time(), self.pipeline, self.monitor.health(), "stopped")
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
