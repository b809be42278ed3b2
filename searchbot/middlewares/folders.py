"""Answers the leases of a source with a `folder` from disk, as a web server would."""

import asyncio
import contextlib
import email.utils
import mimetypes
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from search.causes import Cause
from search.extract.kinds import name_only, unreadable
from search.folders import Folder, NotReadError
from search.model import SIZE_LIMIT_HEADER, Result
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched, local_fault

LISTING = Cause("folder", "It is a folder, which is read for its files.")

_DELETED = Cause("file_deleted", "It is no longer in the folder.")
_OUTAGE = Cause("outage", "The folder is missing, empty or unreadable, which is taken for an outage. Is it mounted?")
_UNMOUNTED = Cause("outage", "The file system that it was on is not mounted, which is taken for an outage.")
_NO_ANSWER = Cause("outage", "It timed out: the folder gave no answer within %(seconds)s s.")
_FORBIDDEN = Cause("file_forbidden", "The user who runs the crawl may not read it.")
_UNREADABLE = Cause("file_unreadable", "It cannot be read: %(problem)s.")

_SNIFFED_BYTES = 8192
_MOUNT = re.compile(r'"mount(\d+)-')


class FolderMiddleware(Component):
    """The first middleware, so no request of a folder waits for a server's turn or reaches the network.

    A folder's response has its `entries` in the meta.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        vertical = self.context.vertical
        self._folders = {name: Folder(vertical, source) for name, source in vertical.sources.items() if source.folder}
        if not self._folders:
            raise NotConfigured

    async def process_request(self, request: Request) -> Response | None:
        lease = request.meta.get("lease")
        if lease is None or lease.source not in self._folders:
            return None
        seconds, limit = self.settings.getfloat("DOWNLOAD_TIMEOUT"), self.settings.getint("DOWNLOAD_MAXSIZE")
        with self.context.cancellable(request):
            try:
                async with asyncio.timeout(seconds):
                    return await _in_thread(partial(respond, self._folders[lease.source], request, limit))
            except TimeoutError:
                reason = _NO_ANSWER(seconds=seconds)
                self.context.servers.give_up(self.context.server(request), self.context.source(request), reason)
                raise NotFetched(Result.FAILED, reason) from None


def respond(folder: Folder, request: Request, max_size: int) -> Response:
    """Raises NotFetched."""
    try:
        if not request.url.endswith("/"):
            return _file(folder, request, max_size)
        request.meta["entries"] = list(folder.entries(request.url))
        if not request.meta["entries"]:
            _refuse_if_out(folder, request)
        return Response(request.url, headers={"ETag": _etag(folder, request.url)})
    except NotReadError as error:
        raise NotFetched(Result.REFUSED, error.reason) from None
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        _refuse_if_out(folder, request)
        raise NotFetched(Result.GONE, _DELETED()) from None
    except PermissionError:
        _refuse_if_out(folder, request)
        raise NotFetched(Result.REFUSED, _FORBIDDEN()) from None
    except OSError as error:
        raise NotFetched(Result.FAILED, local_fault(error) or _UNREADABLE(problem=error.strerror or "")) from None


def _file(folder: Folder, request: Request, max_size: int) -> Response:
    media_type, packing = mimetypes.guess_type(request.url)
    media_type = "application/octet-stream" if packing or not media_type else media_type
    with folder.open(request.url) as file:
        status = os.fstat(file.fileno())
        etag = _etag(folder, request.url, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        headers = {"Content-Type": media_type, "ETag": etag}
        with contextlib.suppress(ValueError, OverflowError, OSError):  # Some files claim a year beyond any calendar.
            headers["Last-Modified"] = email.utils.formatdate(status.st_mtime, usegmt=True)
        if request.meta["lease"].etag == etag:
            return Response(request.url, status=304, headers=headers)
        body = file.read(_SNIFFED_BYTES)
        if "first_bytes" in request.meta:
            return Response(request.url, headers=headers, body=body)
        if not request.meta.get("any_type"):
            if reason := unreadable(media_type, body):
                raise NotFetched(Result.REFUSED, reason)
            if name_only(media_type, body):
                return Response(request.url, headers=headers, body=body)
        if 0 < max_size < status.st_size:
            return Response(request.url, headers={**headers, SIZE_LIMIT_HEADER: str(max_size)}, body=body)
        return Response(request.url, headers=headers, body=body + file.read(max(status.st_size - len(body), 0)))


def _etag(folder: Folder, url: str, *numbers: int) -> str:
    """It begins with the depth of the nearest mount point, which later tells a deleted file from an unmounted one."""
    path = _path(folder, url)
    mount = next((each for each in (path, *path.parents) if os.path.ismount(each)), Path(path.anchor))
    return f'"mount{len(mount.parts)}-{"-".join(f"{number:x}" for number in numbers)}"'


def _refuse_if_out(folder: Folder, request: Request) -> None:
    try:
        is_there = any(True for _ in folder.entries(folder.url))
    except OSError:
        is_there = False
    if not is_there:
        raise NotFetched(Result.FAILED, _OUTAGE())
    if depth := _MOUNT.match(request.meta["lease"].etag or ""):
        mount = Path(*_path(folder, request.url).parts[: int(depth[1])])
        if not os.path.ismount(mount):
            raise NotFetched(Result.FAILED, _UNMOUNTED())


def _path(folder: Folder, url: str) -> Path:
    return folder.path.resolve().joinpath(*folder.names_in(url))


def _in_thread(work: Callable[[], Response]) -> asyncio.Future[Response]:
    """A read from a dead share may never return, and a pool's thread would then keep the process from ending."""
    future: Future[Response] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
