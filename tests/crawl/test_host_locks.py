"""The files through which the processes of one machine take turns at a server."""

import asyncio
import shutil
from contextlib import closing

from searchbot.middlewares.host_locks import FileHostLocks


def test_two_crawls_still_take_turns_after_their_folder_is_deleted(tmp_path):
    async def turns(first, second):
        for locks, server in ((first, "a.example"), (second, "b.example")):
            assert await locks.enter(server, 600, 1) is None
        shutil.rmtree(tmp_path / "servers")
        return [await locks.enter("c.example", 600, 1) for locks in (first, second)]

    with closing(FileHostLocks(tmp_path / "servers")) as first, closing(FileHostLocks(tmp_path / "servers")) as second:
        entered, wait = asyncio.run(turns(first, second))
    assert entered is None
    assert 500 < wait.seconds <= 600
