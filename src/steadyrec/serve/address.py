"""Where the service listens, and when it needs a key."""

import ipaddress
import os
import socket
from numbers import Integral

from steadyrec.errors import SettingsError
from steadyrec.progress import notes

KEY_VARIABLE = "STEADYREC_API_KEY"
_BACKLOG = 2048
_GOOD_KEY_LENGTH = 16
_HIGHEST_PORT = 65535
_MAKE_A_KEY = "python -c 'import secrets; print(secrets.token_urlsafe())'"


def api_key() -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError(f"{KEY_VARIABLE} goes into an HTTP header, so it must be one line of ASCII.")
    if 0 < len(key) < _GOOD_KEY_LENGTH:
        notes.warning("%s is short enough to guess. This makes a better one: %s", KEY_VARIABLE, _MAKE_A_KEY)
    return key or None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, key: str | None) -> socket.socket:
    if not isinstance(port, Integral) or not 0 <= port <= _HIGHEST_PORT:
        raise SettingsError(f"The port must be a whole number from 0 to {_HIGHEST_PORT}, not {port!r}.")
    if key is None and not is_loopback(host):
        raise SettingsError(
            f"Other machines can reach {host!r}, and the service shows what each user has rated. "
            f"Put an API key in the environment variable {KEY_VARIABLE}. This makes one: {_MAKE_A_KEY}"
        )
    address = "127.0.0.1" if host.lower() == "localhost" else host
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError, ValueError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SettingsError(f"Cannot listen on {host} at port {port}: {cause}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
