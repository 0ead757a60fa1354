"""The server behind `review` and `view`. It listens on loopback, and only its own page may write."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, Self

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.schemas import to_json
from reasonav.core.text import decode_text, parse_json

_LOCAL = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = [("Cache-Control", "no-cache"), ("X-Frame-Options", "DENY"), ("X-Content-Type-Options", "nosniff")]


class Server:
    """Serves in the background until `shutdown`, or the end of a `with` block.

    `url` opens the page. It ends with the token that the page needs in order to save.
    """

    def __init__(self, page: str, routes: Sequence[BaseRoute], port: int | None, usual_port: int) -> None:
        self._socket, token = _listen(port, usual_port), secrets.token_urlsafe(16)
        self.server_address: tuple[str, int] = self._socket.getsockname()
        self.url = f"http://127.0.0.1:{self.server_address[1]}/{page}#token={token}"
        app = Starlette(
            routes=[Route("/", RedirectResponse(f"/{page}")), *routes],
            middleware=[Middleware(_Guard, token=token)],
            exception_handlers={ReasonAVError: _failure, OSError: _failure, Exception: _failure},
        )
        # A player that hangs up is no error, and any real one is shown in the page.
        quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False}
        config = uvicorn.Config(app, ws="none", headers=_HEADERS, timeout_graceful_shutdown=1, **quiet)
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._socket],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until it is stopped. Waiting in steps lets Ctrl-C through on Windows."""
        while self._thread.is_alive():
            self._thread.join(1)

    def shutdown(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        self._socket.close()

    def server_close(self) -> None:
        """The name that programs written for version 0.1 may call."""
        self.shutdown()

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

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._authorization = app, f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["method"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send)

    def _refusal(self, method: str, headers: Headers) -> str | None:
        if not _LOCAL.fullmatch(host := headers.get("host", "")):
            return "this server answers only as 127.0.0.1 or localhost"
        if method in ("GET", "HEAD"):
            return None
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "only this server's own page may save"
        if not secrets.compare_digest(headers.get("authorization", "").encode(), self._authorization):
            return "open the whole address that the command printed, with its token"
        return None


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


def folder_route(path: str, folder: Path) -> Mount:
    """The folder's files, but for hidden ones and links that lead out of it."""
    return Mount(path, _Files(directory=folder, check_dir=False))


class _Files(StaticFiles):
    async def check_config(self) -> None:
        """The folder may be made later."""

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        hidden = any(part.startswith(".") for part in PurePath(path).parts)
        return ("", None) if hidden else super().lookup_path(path)
