"""The server behind `review` and `view`. It listens on loopback, and answers only with its token."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.schemas import to_json
from reasonav.core.text import decode_text, parse_json
from reasonav.report.pages import page as render_page

_LOCAL = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = [("Cache-Control", "no-cache"), ("X-Frame-Options", "DENY"), ("X-Content-Type-Options", "nosniff")]


@dataclass(frozen=True)
class _Keys:
    """A page's players cannot send the `token`, so it earns a cookie. A ticket earns the token, once.

    A browser gives its cookies to every port of a host, so the cookie lets its holder read, and not save.
    """

    token: str = field(default_factory=partial(secrets.token_urlsafe, 16))
    cookie: str = field(default_factory=partial(secrets.token_urlsafe, 16))
    tickets: set[str] = field(default_factory=set)


class Server:
    """Serves in the background until `shutdown`, or the end of a `with` block.

    `url` opens the page. It ends with the token that the page needs, to read and to save.
    """

    def __init__(self, page: str, routes: Sequence[BaseRoute], port: int | None, usual_port: int) -> None:
        self._socket = _listen(port, usual_port)
        self._keys = _Keys()
        self.server_address: tuple[str, int] = self._socket.getsockname()
        self.url = f"http://127.0.0.1:{self.server_address[1]}/{page}#token={self._keys.token}"
        app = Starlette(
            routes=[Route("/", RedirectResponse(f"/{page}")), *routes],
            middleware=[Middleware(_Guard, keys=self._keys)],
            exception_handlers={ReasonAVError: _failure, OSError: _failure, Exception: _failure},
        )
        # A player that hangs up is no error, and any real one is shown in the page.
        quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False}
        config = uvicorn.Config(app, ws="none", headers=_HEADERS, timeout_graceful_shutdown=1, **quiet)
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._socket],), daemon=True)
        self._thread.start()

    def url_for_once(self) -> str:
        """For a browser's command line, which every user of the machine can read."""
        self._keys.tickets.add(ticket := secrets.token_urlsafe(16))
        return self.url.replace(self._keys.token, ticket)

    def wait(self) -> None:
        """Block until it is stopped. Waiting in steps lets Ctrl-C through on Windows."""
        while self._thread.is_alive():
            self._thread.join(1)

    def shutdown(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()


def _listen(port: int | None, usual_port: int) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", usual_port))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"port {port}: {reason}; choose another, or 0 for any") from error


class _Guard:
    """Another site can give its own name to 127.0.0.1, or post to it; so can another user of the machine."""

    def __init__(self, app: ASGIApp, keys: _Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send)

    def _answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        if not _LOCAL.fullmatch(host := request.headers.get("host", "")):
            return PlainTextResponse("this server answers only as 127.0.0.1 or localhost", 403)
        reads = request.method in ("GET", "HEAD")
        if not reads and request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("only this server's own page may save", 403)
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        cookie = f"reasonav-{request.url.port}"
        has_token = _is_same(given, self._keys.token)
        if request.url.path == "/api/enter" and (has_token or given in self._keys.tickets):
            self._keys.tickets.discard(given)
            entered = PlainTextResponse(self._keys.token)
            entered.set_cookie(cookie, self._keys.cookie, httponly=True, samesite="strict")
            return entered
        if has_token or (reads and _is_same(request.cookies.get(cookie, ""), self._keys.cookie)):
            return None
        if reads and "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(render_page("enter.html"), 403)
        return PlainTextResponse("open the whole address that the command printed, with its token", 403)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _failure(request: Request, error: Exception) -> Response:
    return PlainTextResponse(
        str(error) or type(error).__name__, 400 if isinstance(error, InputError) else 500
    )


def page_route(path: str, render: Callable[[], str]) -> Route:
    return Route(path, lambda request: HTMLResponse(render()))


def action_route(name: str, act: Callable[[Any], object]) -> Route:
    """What a page's `ask(name, body)` calls. Both the body and the result are JSON."""

    async def respond(request: Request) -> Response:
        body = parse_json(decode_text(await request.body(), "the request"), "the request")
        return Response(to_json(await run_in_threadpool(act, body)), media_type="application/json")

    return Route(f"/api/{name}", respond, methods=["POST"])


def files_route(folder: Path, is_served: Callable[[str], bool]) -> Route:
    """The folder's files that the page shows, and no others. One that is itself a link is not followed."""

    def send(request: Request) -> FileResponse:
        path = request.path_params["path"]
        if not (is_served(path) and os.path.isfile(folder / path)) or (folder / path).is_symlink():  # noqa: PTH113
            raise HTTPException(404)
        return FileResponse(folder / path)

    return Route("/{path:path}", send)
