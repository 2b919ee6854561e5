"""Network addresses as people write them."""

from urllib.parse import urlsplit


def split_address(key: str, text: str, default_port: int | None = None) -> tuple[str, int]:
    """The host and port of `host:port` or `[::1]:port`."""
    try:
        parts = urlsplit("//" + text)
        host, port = parts.hostname, default_port if parts.port is None else parts.port
        is_plain = parts.netloc == text.removesuffix("/") and text.isprintable() and not set(text) & {"@", " "}
        if host and port and is_plain and host.encode("idna"):
            return host, port
    except ValueError:
        pass
    raise ValueError(f"`{key}`: {text!r} is not like host:port, or [::1]:port for IPv6")
