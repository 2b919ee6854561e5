"""Who may see the dashboard."""

import hmac
import logging
import re
import threading
import time
from collections.abc import Callable, Iterable
from ipaddress import ip_address, ip_network
from pathlib import Path

from flask import Response, request

from sensor.errors import InputError

log = logging.getLogger(__name__)

MIN_PASSWORD, MAX_PASSWORD = 8, 1024
#: A client may get the password wrong this often in each period.
MAX_FAILURES, PERIOD_S = 10, 60
#: Clients past this many in one period share one allowance.
MAX_CLIENTS = 1000
HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


def read_password(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            password = file.readline(MAX_PASSWORD + 1).strip()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the password must be text in UTF-8") from error
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"{path}: its first line must be a password of {MIN_PASSWORD} to {MAX_PASSWORD:,} characters")
    return password


class Gate:
    def __init__(
        self,
        names: Iterable[str] = (),
        is_loopback: bool = True,
        password: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._names = {name.lower().rstrip(".") for name in ("localhost", *names)}
        self._is_loopback = is_loopback
        self._password = password
        self._clock = clock
        self._lock = threading.Lock()
        self._failures: dict[str, int] = {}
        self._period_ends = 0.0

    def refusal(self) -> Response | None:
        """The answer to the current request, unless it may go on."""
        if not self._is_our_name(request.headers.get("Host", "")):
            return _plain(400, "Unknown host name. If it is yours, list it under `dashboard.hosts`.")
        return None if self._password is None else self._check_password(self._password)

    def _is_our_name(self, header: str) -> bool:
        """A page elsewhere can point a name of its own at our address (DNS rebinding), but the name gives it away."""
        match = HOST_HEADER.fullmatch(header.lower())
        if not match:
            return False
        host = (match[1] or match[2]).rstrip(".")
        try:
            return host in self._names or ip_address(host).is_loopback or not self._is_loopback
        except ValueError:
            return False

    def _check_password(self, password: str) -> Response | None:
        given = request.authorization.password if request.authorization else None
        with self._lock:
            client = self._client()
            if self._failures.get(client, 0) >= MAX_FAILURES:
                return _plain(429, "Too many wrong passwords. Try again in a minute.", {"Retry-After": str(PERIOD_S)})
            if given is not None:
                if hmac.compare_digest(given.encode(), password.encode()):
                    return None
                self._failures[client] = self._failures.get(client, 0) + 1
                if self._failures[client] == MAX_FAILURES:
                    log.warning("%d wrong passwords from %s; refusing it for up to a minute", MAX_FAILURES, client)
        challenge = {"WWW-Authenticate": 'Basic realm="flowhawk", charset="UTF-8"'}
        return _plain(401, "A password is needed. Any user name will do.", challenge)

    def _client(self) -> str:
        if self._clock() >= self._period_ends:
            self._failures, self._period_ends = {}, self._clock() + PERIOD_S
        client = request.remote_addr or ""
        if ":" in client:  # one IPv6 host can pick any address in its /64
            client = str(ip_network((client.partition("%")[0], 64), strict=False))
        return client if client in self._failures or len(self._failures) < MAX_CLIENTS else "many addresses"


def _plain(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return Response(text + "\n", status, headers, mimetype="text/plain")
