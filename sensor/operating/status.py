"""Asks the running sensor how it is doing."""

from contextlib import closing
from datetime import timedelta
from http.client import HTTPConnection, HTTPException

import msgspec

from sensor.diagnostics import printable
from sensor.endpoints import split_address
from sensor.errors import InputError
from sensor.health import Health, InterfaceHealth, OutputHealth

TIMEOUT_S = 3
MAX_BYTES = 1 << 20
LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class NoSensorError(Exception):
    """No sensor answers. The message says where it was looked for."""


def fetch_health(address: str) -> Health:
    if not address:
        raise InputError("`metrics_address` is empty, so the sensor serves no status")
    host, port = split_address("metrics_address", address)
    try:
        with closing(HTTPConnection(LOOPBACK_OF.get(host, host), port, timeout=TIMEOUT_S)) as connection:
            connection.request("GET", "/status")
            return msgspec.json.decode(connection.getresponse().read(MAX_BYTES), type=Health)
    except OSError as error:
        cause = error.strerror or error
        raise NoSensorError(f"no sensor answers at {address} ({cause}); see `systemctl status flowhawk`") from error
    except (HTTPException, ValueError, msgspec.DecodeError, RecursionError) as error:
        raise NoSensorError(
            f"another program answers at {address}; give the sensor a free `metrics_address`"
        ) from error


def show_health(health: Health) -> str:
    verdict = "healthy" if health.healthy else "in need of attention"
    rows = [
        ("sensor", f"{verdict}; version {health.version}, up {timedelta(seconds=round(health.uptime_seconds))}"),
        ("model", health.model),
        *(("interface", _show_interface(interface)) for interface in health.interfaces),
        ("connections", f"{health.connections:,} of at most {health.connection_limit:,}"),
        ("alerts", f"{health.alerts:,} raised; incidents in progress: {health.active_incidents:,}"),
        *(("output", _show_output(output)) for output in health.outputs),
        *(("PROBLEM", problem) for problem in health.problems),
    ]
    return "\n".join(f"{label:13}{printable(text)}" for label, text in rows)


def _show_interface(interface: InterfaceHealth) -> str:
    blind = f", blind for {interface.blind_seconds:,.0f} s in all" if interface.blind_seconds >= 1 else ""
    return (
        f"{interface.name}: {'BLIND' if interface.problem else 'up'}, {interface.packets_per_second:,.1f} packets/s, "
        f"{interface.packets:,} read, {interface.dropped:,} dropped{blind}"
    )


def _show_output(output: OutputHealth) -> str:
    return (
        f"{output.description}: {'DOWN' if output.problem else 'up'}, "
        f"{output.sent:,} sent, {output.waiting:,} waiting, {output.lost:,} lost"
    )
