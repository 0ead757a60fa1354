"""`reasonav review`: a bench's page and media, and the saving, trying and applying of decisions."""

from functools import partial
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.hashing import digest
from reasonav.core.schemas import parse
from reasonav.editbench.bench import layout
from reasonav.editbench.building.rederive import Rederived, rederive, try_decision
from reasonav.editbench.reviewing.decisions import Decision, Decisions
from reasonav.editbench.reviewing.page import SAMPLES, folder_name, review_page
from reasonav.editbench.reviewing.pending import read_pending, save_pending
from reasonav.report.server import Server, action_route, files_route, page_route

__all__ = ["ReviewServer", "review"]

_PORT = 8765


class ReviewServer(Server):
    def __init__(self, bench: Path, samples: int, port: int | None) -> None:
        self.bench = bench
        self.samples = samples
        actions = {"load": _load, "save": _save, "try": _try, "apply": _apply}
        routes = [
            page_route(f"/{layout.REVIEW}", self._page),
            *(action_route(name, partial(act, bench)) for name, act in actions.items()),
            files_route(bench, partial(_is_medium, bench)),
        ]
        self._made = "", ""
        super().__init__(layout.REVIEW, routes, port, _PORT)

    def _page(self) -> str:
        """It is made again once `build` or `rederive` has changed the bench."""
        if self._made[0] != (stamp := _bench_stamp(self.bench)):
            page = review_page(self.bench, layout.read_annotations(self.bench), self.samples, served=stamp)
            self._made = stamp, page
        return self._made[1]


def review(bench: StrPath, *, samples: int = SAMPLES, port: int | None = None) -> ReviewServer:
    """Serve the review page on 127.0.0.1, in the background.

    Args:
        bench: a bench's folder.
        samples: how many the page lists at a time.
        port: by default 8765, or any if that is taken.

    Returns:
        The server, with its `url`. `wait()` blocks until Ctrl-C, and the end of a `with` block stops it.

    Examples:
        >>> with reasonav.review("demo/bench") as server:
        ...     server.url.startswith("http://127.0.0.1")
        True
    """
    folder = Path(bench).resolve()
    if (folder / "archives").is_dir() and not layout.annotation_files(folder):
        raise InputError(f"{bench}: is a release; unpack it first, with `reasonav extract`")
    layout.read_annotations(folder)
    read_pending(folder)
    return ReviewServer(folder, samples, port)


def _is_medium(bench: Path, path: str) -> bool:
    """Whether it is a medium of a sample, or of a rejected one."""
    home = layout.rejected_folder(bench) if path.startswith(f"{layout.rejected_folder(bench)}/") else "."
    name = Path(path).stem
    named = any(Path(home, pattern.format(name)) == Path(path) for pattern in layout.MEDIA.values())
    return named and (bench / home / layout.annotation_path(name)).is_file()


def _stamp(*paths: Path) -> str:
    found = [path.stat() for path in paths if path.exists()]
    return digest([(status.st_ino, status.st_size, status.st_mtime_ns) for status in found])


def _bench_stamp(bench: Path) -> str:
    """A folder's time changes whenever a file is renamed into it."""
    return _stamp(bench / "annotations", bench / layout.DECISIONS, bench / layout.REVIEW)


def _decisions(documents: Any) -> tuple[Decision, ...]:
    return parse({"decisions": documents}, "decisions", Decisions, "the page's decisions").decisions


def _load(bench: Path, known_stamp: object) -> dict[str, object]:
    """The pending decisions are left out if the page has them already."""
    stamp = _stamp(bench / layout.PENDING)
    decisions = None if known_stamp == stamp else read_pending(bench)
    return {
        "folder": folder_name(bench),
        "bench": _bench_stamp(bench),
        "stamp": stamp,
        "decisions": decisions,
    }


def _save(bench: Path, change: Any) -> None:
    if not isinstance(change, dict):
        raise InputError("a change needs the lists remove and add")
    if change.get("folder") not in (None, folder_name(bench)):
        raise InputError("this port now serves another bench")
    save_pending(bench, _decisions(change.get("remove")), _decisions(change.get("add")))


def _try(bench: Path, decision: Any) -> Rederived:
    return try_decision(bench, _decisions([decision])[0])


def _apply(bench: Path, stamps: object) -> Rederived:
    """Refuses if the bench or the pending decisions differ from what the page last loaded."""
    if stamps != [_bench_stamp(bench), _stamp(bench / layout.PENDING)]:
        raise InputError("the bench or its decisions have changed meanwhile; reload, and look at them again")
    return rederive(bench, decisions=bench / layout.PENDING)
