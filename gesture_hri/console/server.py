"""The console's routes, served from a thread of their own."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from aiohttp import web

from gesture_hri.console.access import SECURITY_HEADERS, AccessPolicy
from gesture_hri.console.controller import TeachingController
from gesture_hri.console.robot import Monitor, Robot
from gesture_hri.console.websocket_hub import WebSocketHub
from gesture_hri.errors import GestureError
from gesture_hri.labels import ARMS_UP
from gesture_hri.parameters.console import ConsoleParameters
from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.startup.config import PREPROCESSOR
from gesture_hri.text import escape_unprintable
from gesture_hri.vision.frontends import get_frontend_spec

STATIC_DIRECTORY = Path(__file__).with_name("static")
MAX_REQUEST_BYTES = 4096

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class ConsoleServer:
    """Listens from its construction until `close`. No route takes a velocity.

    Raises:
        GestureError: The address cannot be bound.
    """

    def __init__(self, robot: Robot, monitor: Monitor, parameters: ConsoleParameters) -> None:
        self._robot = robot
        self._monitor = monitor
        self._access = AccessPolicy(parameters.host)
        self._teaching = TeachingController(robot, parameters.recordings)
        self._hub = WebSocketHub(monitor, self._get_state)
        # A thread of its own, so that a stop never waits for other work and stays in order.
        self._enable_executor = ThreadPoolExecutor(1)
        self._loop = asyncio.new_event_loop()
        try:
            listen = self._listen(parameters.host, parameters.port)
            self._runner = self._loop.run_until_complete(listen)
        except GestureError:
            self._loop.close()
            raise
        self.url = self._access.format_url(self._runner.addresses[0][1])
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Disconnect the viewers, stop listening and cancel any lesson."""
        self._teaching.interrupt_recording()
        self._loop.call_soon_threadsafe(self._hub.disconnect_viewers)
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._teaching.close()

    def _get_state(self) -> dict[str, Any]:
        """Return what the page's scripts read."""
        model, mapping = self._robot.model, self._robot.mapping
        return {
            **self._monitor.get_readings(),
            **self._teaching.get_state(),
            "model": model
            and {
                "labels": {
                    "hand": model.labels,
                    "arms": () if model.needs_crops else model.arm_labels,
                    "movements": () if model.needs_crops else model.movement_labels,
                },
                "path": model.path,
                "origin": model.origin,
            },
            "hasBackground": bool(model and get_frontend_spec(model.frontend).has_background),
            "mapping": mapping
            and {
                "engageLabels": [
                    label
                    for label in (mapping.engage_label, ARMS_UP)
                    if LabelRoles(mapping.engage_label, mapping.stop_label).is_engage_label(label)
                ],
                "stopLabel": mapping.stop_label,
                "commands": list(mapping.commands.items()),
            },
        }

    async def _listen(self, host: str, port: int) -> web.AppRunner:
        runner = web.AppRunner(self._make_application(), access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            # asyncio repeats the address in `strerror`; a resolver error has a negative number.
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise GestureError(
                f"the console cannot listen on {host}:{port} ({cause}); "
                "stop the program that uses the port, or set the parameters host and port"
            ) from error
        return runner

    def _make_application(self) -> web.Application:
        @web.middleware
        async def handle_request(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._access.validate_request(request)
            await request.read()  # Rejects an oversized body before any handler runs.
            try:
                return await handler(request)
            except (GestureError, OSError) as error:
                raise web.HTTPConflict(text=escape_unprintable(str(error))) from error

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(SECURITY_HEADERS)

        application = web.Application(
            middlewares=[handle_request], client_max_size=MAX_REQUEST_BYTES
        )
        application.on_response_prepare.append(add_headers)
        application.add_routes(
            [
                web.get("/", self._get_page),
                web.static("/static", STATIC_DIRECTORY),
                web.get("/live", self._hub.serve_viewer),
                web.get("/people", self._get_has_people),
                web.get("/card", self._get_card),
                web.get("/sample", self._get_sample),
                web.post("/{switch:stop|enable}", self._set_enabled),
                web.post("/learn-background", self._learn_background),
                web.post("/teach/{step}", self._run_step),
            ]
        )
        return application

    async def _get_page(self, _: web.Request) -> web.Response:
        page = (STATIC_DIRECTORY / "index.html").read_text(encoding="utf-8")
        page = page.replace("?token=", f"?token={self._access.token}")
        return web.Response(text=page, content_type="text/html")

    async def _get_has_people(self, _: web.Request) -> web.Response:
        parameters = await asyncio.to_thread(self._robot.get_parameters, PREPROCESSOR)
        return web.json_response(parameters["people"])

    async def _get_card(self, request: web.Request) -> web.Response:
        jpeg = await asyncio.to_thread(self._teaching.render_card, request.query.get("label", ""))
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _get_sample(self, request: web.Request) -> web.Response:
        jpeg = await asyncio.to_thread(self._teaching.render_sample, request.query.get("name", ""))
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _set_enabled(self, request: web.Request) -> web.Response:
        is_enabled = request.match_info["switch"] == "enable"
        await self._loop.run_in_executor(self._enable_executor, self._robot.set_enabled, is_enabled)
        return web.Response()

    async def _learn_background(self, _: web.Request) -> web.Response:
        await asyncio.to_thread(self._robot.learn_background)
        return web.Response()

    async def _run_step(self, request: web.Request) -> web.Response:
        """The body is the step's one argument, as plain text."""
        argument = (await request.read()).decode(errors="replace")
        await asyncio.wrap_future(self._teaching.submit_step(request.match_info["step"], argument))
        return web.Response()
