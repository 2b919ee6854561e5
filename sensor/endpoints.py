"""Network addresses as people write them."""

from urllib.parse import urlsplit


def split_address(key: str, text: str, default_port: int | None = None) -> tuple[str, int]:
    """The host and port of `host:port` or `[::1]:port`."""
    try:
        parts = urlsplit("//" + text)
        host, port = parts.hostname, parts.port or default_port
        if host and port and parts.path in ("", "/") and host.encode("idna"):
            return host, port
    except ValueError:
        pass
    raise ValueError(f"`{key}`: {text!r} is not like host:port, or [::1]:port for IPv6")
