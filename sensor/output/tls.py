"""The TLS settings of a syslog output."""

import ssl

from sensor.config import Syslog
from sensor.errors import InputError


def tls_context(settings: Syslog) -> ssl.SSLContext:
    files = f"`ca_file` {settings.ca_file}"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            files = f"`cert_file` {settings.cert_file}"
            files += f" with `key_file` {settings.key_file}" if settings.key_file else ""
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never a prompt
    except ssl.SSLError as error:
        cause = (error.reason or "unreadable").replace("_", " ").lower()
        raise InputError(f"{settings.url}: {files}: {cause}; it must be PEM without a password") from error
    except OSError as error:
        raise InputError(f"{settings.url}: {files}: {error.strerror}") from error
    if not settings.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
