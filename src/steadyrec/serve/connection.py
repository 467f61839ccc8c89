"""uvicorn's fast HTTP protocol, with a limit on headers, and one packet for each reply."""

import asyncio
import re
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HEAD_BYTES = 2**17


class HttpConnection(HttpToolsProtocol):
    _head_bytes: int | None = 0
    """None while a body is being read."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._joining = _Joining(transport)
        super().connection_made(cast(asyncio.Transport, self._joining))

    def data_received(self, data: bytes | memoryview) -> None:
        """Without the limit, anyone could fill the memory with one endless header, before the key is checked."""
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            data = _without_upgrade(bytes(data))
        super().data_received(data)
        if (self._head_bytes or 0) > _MOST_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The URL and the headers may have {_MOST_HEAD_BYTES:,} bytes at most.")

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._joining.flush()
        super().on_response_complete()


def _without_upgrade(data: bytes) -> bytes:
    """Java's client offers HTTP/2 with every request. httptools would take the offer, and drop the body."""
    if b"pgrade:" not in data:
        return data
    head, gap, rest = data.partition(b"\r\n\r\n")
    return re.sub(rb"\n[Uu]pgrade:", b"\nX-Declined-Upgrade:", head) + gap + rest


class _Joining:
    """A transport that holds a reply's head until its body comes. Sending a packet costs as much as ranking items."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()
