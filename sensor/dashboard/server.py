"""Listens, and runs the application under waitress."""

import errno
import logging
import signal
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Self

import msgspec
import waitress

from sensor.dashboard.access import Gate, read_password
from sensor.dashboard.app import create_app
from sensor.dashboard.settings import DashboardSettings
from sensor.endpoints import split_address
from sensor.errors import InputError


def with_flags(settings: DashboardSettings, address: str | None, password_file: str | None = None) -> DashboardSettings:
    flags = {key: value for key, value in (("address", address), ("password_file", password_file)) if value is not None}
    try:
        return msgspec.convert(msgspec.structs.asdict(settings) | flags, DashboardSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"command line: {error}") from error


class Server:
    """Holds the port from the start. As a context, it takes Ctrl-C and SIGTERM for an orderly end."""

    def __init__(self, settings: DashboardSettings, any_port_will_do: bool = False) -> None:
        host, port = split_address("address", settings.address)
        password = read_password(Path(settings.password_file)) if settings.password_file else None
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            bound = ip_address(address[0])
            if not bound.is_loopback and password is None:
                raise InputError(
                    f"other hosts could reach the dashboard on {settings.address}, so it needs a password: "
                    "set `dashboard.password_file` or --password-file, or keep it on 127.0.0.1 and use `ssh -L`"
                )
            try:
                self._socket = socket.create_server(address, family=family)
            except OSError as error:
                if not (any_port_will_do and error.errno == errno.EADDRINUSE):
                    raise
                self._socket = socket.create_server((str(bound), 0), family=family)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise InputError(f"the dashboard cannot listen on {settings.address}: {cause}") from error
        names = [host, *settings.hosts] + ([] if bound.is_loopback else [socket.gethostname()])
        self._gate = Gate(names, bound.is_loopback, password)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}/"

    def __enter__(self) -> Self:
        self._previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        signal.signal(signal.SIGTERM, self._previous_handler)
        self._socket.close()
        return kind is KeyboardInterrupt

    def serve(self, history: Path) -> None:
        logging.getLogger("waitress").setLevel(logging.ERROR)  # it reports every request that has to wait
        waitress.serve(
            create_app(history, self._gate),
            sockets=[self._socket],
            ident="flowhawk",
            threads=2,
            channel_timeout=30,
            max_request_header_size=64 << 10,
            max_request_body_size=1024,
        )
