"""The live feed. A viewer requests each update, so nothing queues for one that has stalled."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import WSCloseCode, web

from gesture_hri.console.robot import Monitor

MAX_VIEWERS = 8
# Without a new image the state is still sent this often, so that silence means a lost connection.
HEARTBEAT_PERIOD_S = 0.1
STALL_TIMEOUT_S = 10.0


class WebSocketHub:
    """Keeps `monitor` subscribed while there is a viewer."""

    def __init__(self, monitor: Monitor, get_state: Callable[[], dict[str, Any]]) -> None:
        self._monitor = monitor
        self._get_state = get_state
        self._viewers: dict[asyncio.Event, asyncio.BaseTransport | None] = {}

    async def serve_viewer(self, request: web.Request) -> web.WebSocketResponse:
        """Answer each message with the newest image, if there is one, and then the state."""
        socket = web.WebSocketResponse(max_msg_size=64, compress=False, timeout=1.0)
        await socket.prepare(request)
        if len(self._viewers) >= MAX_VIEWERS:
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER)
            return socket
        has_image = asyncio.Event()
        if not self._viewers:
            loop = asyncio.get_running_loop()
            self._monitor.set_image_callback(partial(loop.call_soon_threadsafe, self._on_image))
        self._viewers[has_image] = request.transport
        try:
            with suppress(TimeoutError, ConnectionError):
                while not socket.closed:
                    await asyncio.wait_for(self._send_update(socket, has_image), STALL_TIMEOUT_S)
        finally:
            _abort_transport(self._viewers.pop(has_image))
            if not self._viewers:
                self._monitor.set_image_callback(None)
        return socket

    def disconnect_viewers(self) -> None:
        for transport in self._viewers.values():
            _abort_transport(transport)

    def _on_image(self) -> None:
        for has_image in self._viewers:
            has_image.set()

    async def _send_update(self, socket: web.WebSocketResponse, has_image: asyncio.Event) -> None:
        if (await socket.receive()).type != web.WSMsgType.TEXT:
            await socket.close()
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(has_image.wait(), HEARTBEAT_PERIOD_S)
        if has_image.is_set():
            has_image.clear()
            await socket.send_bytes(self._monitor.image)
        await socket.send_json(self._get_state())


def _abort_transport(transport: asyncio.BaseTransport | None) -> None:
    """Closing would wait until the viewer has read the buffer."""
    if isinstance(transport, asyncio.WriteTransport):
        transport.abort()
