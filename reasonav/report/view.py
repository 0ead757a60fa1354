"""`reasonav view`: results in a browser, with previews made as they are asked for."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Route

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, path_list
from reasonav.report.blind import BlindRating
from reasonav.report.clips import MEDIA, PREVIEWS, files_of
from reasonav.report.compare import LEADERBOARD_PAGE, leaderboard_page
from reasonav.report.previews import make_preview
from reasonav.report.ranking import rank
from reasonav.report.results import MEDIA_NAMES, PAGE, Results, read_results
from reasonav.report.server import Server, action_route, files_route, page_route

_PORT = 8766


class _Clips:
    """The files that the results name, whichever folder has them. New previews last as long as the server."""

    def __init__(self, folders: Sequence[Path], read: Sequence[Results]) -> None:
        self._folders = {
            path: folder
            for folder, results in zip(folders, read, strict=True)
            for path in files_of(sample.details for sample in results.samples)
        }
        self.previews = tempfile.TemporaryDirectory(prefix="reasonav-previews-")
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def send(self, request: Request) -> FileResponse:
        path = "/".join(request.url.path.split("/")[-2:])
        if (folder := self._folders.get(path)) is None:
            raise HTTPException(404)
        if (file := folder / path).is_file() and file.resolve().is_relative_to(folder):
            return FileResponse(file)
        if not path.startswith(PREVIEWS):
            raise HTTPException(404)
        with self._locks[path]:
            if not (file := Path(self.previews.name, path)).is_file():
                make_preview(path, folder, Path(self.previews.name))
        return FileResponse(file)


def _is_shown(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return path == PAGE or (folder == MEDIA and any(fnmatch(name, names) for names in MEDIA_NAMES))


class ViewServer(Server):
    def __init__(self, page: str, routes: Sequence[BaseRoute], port: int | None, clips: _Clips) -> None:
        super().__init__(page, routes, port, _PORT)
        self._clips = clips

    def shutdown(self) -> None:
        super().shutdown()
        self._clips.previews.cleanup()


def view(
    results: StrPath | Sequence[StrPath],
    *,
    ratings: StrPath | None = None,
    rater: str | None = None,
    shared: bool = False,
    port: int | None = None,
) -> ViewServer:
    """Serve one method's report, or the leaderboard of several, in the background. Nothing in them changes.

    Args:
        results: one or more folders of results.
        ratings: serve the outputs for blind rating instead, and save each rating to this CSV at once.
        rater: who rates, where several people do.
        shared: rank results of different sets of samples, on those that all of them have.
        port: by default 8766, or any if that is taken.

    Returns:
        The server, with its `url`. `wait()` blocks until Ctrl-C, and the end of a `with` block stops it.

    Examples:
        >>> with reasonav.view("demo/results/oracle") as server:
        ...     "report.html" in server.url
        True
    """
    if not (paths := path_list(results)):
        raise InputError("there are no results to view")
    if rater and not ratings:
        raise InputError("a rater needs --ratings, the table to save to")
    folders = [path.resolve() for path in paths]
    read = [read_results(path) for path in paths]
    clips = _Clips(folders, read)
    media, previews = (Route(f"/{kind}/{{name}}", clips.send) for kind in (MEDIA, PREVIEWS))
    routes: list[BaseRoute]
    if ratings:
        rating = BlindRating(read, Path(ratings), rater)
        name = "rate.html"
        routes = [page_route(f"/{name}", rating.page), action_route("rate", rating.save), media, previews]
    elif len(paths) == 1:
        name = PAGE
        routes = [previews, files_route(folders[0], _is_shown)]
    else:
        text = leaderboard_page(*rank(paths, read, None, shared))
        name = LEADERBOARD_PAGE
        routes = [page_route(f"/{name}", lambda: text), media, previews]
    return ViewServer(name, routes, port, clips)
