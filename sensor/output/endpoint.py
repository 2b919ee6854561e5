"""The HTTP endpoint for metrics and status. With threads of its own, it never stalls capture."""

import logging
import socket
import threading
from contextlib import suppress
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import WSGIApplication

from sensor.endpoints import split_address

log = logging.getLogger(__name__)

RETRY_S = 1.0
CLIENT_TIMEOUT_S = 5.0
#: One more client ends the connection of the oldest, so idle ones cannot lock Prometheus out.
MAX_CLIENTS = 16


class Endpoint:
    """Listens until it is closed. A port that is busy is tried again and again."""

    def __init__(self, address: str, application: WSGIApplication) -> None:
        self.address = address
        self._application = application
        self._server: _Server | None = None
        self._tried, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._serve, name="metrics", daemon=True).start()
        self._tried.wait(RETRY_S)

    def close(self) -> None:
        self._closed.set()
        if self._server:
            with suppress(OSError):
                self._server.socket.shutdown(socket.SHUT_RDWR)  # frees the port at once, and wakes the thread

    def _serve(self) -> None:
        while not self._closed.is_set():
            try:
                self._server = _Server(*split_address("metrics_address", self.address))
            except OSError as error:
                if not self._tried.is_set():
                    text = "cannot serve metrics on %s: %s; detection goes on, and it will be retried"
                    log.warning(text, self.address, error.strerror)
                self._tried.set()
                self._closed.wait(RETRY_S)
                continue
            log.info("serving metrics on http://%s/metrics", self.address)
            self._tried.set()
            self._server.set_app(self._application)
            with self._server:
                while not self._closed.is_set():
                    self._server.handle_request()


class _Handler(WSGIRequestHandler):
    timeout = CLIENT_TIMEOUT_S

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, host: str, port: int) -> None:
        self.address_family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        self._clients: list[socket.socket] = []
        super().__init__(address, _Handler)  # type: ignore[arg-type]

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would ask DNS for our name
        self.server_name, self.server_port = self.socket.getsockname()[:2]
        self.setup_environ()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._clients = [client for client in self._clients if client.fileno() >= 0] + [request]
        if len(self._clients) > MAX_CLIENTS:
            with suppress(OSError):
                self._clients.pop(0).shutdown(socket.SHUT_RDWR)
        super().process_request(request, client_address)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up or times out is not worth a line in the log."""
