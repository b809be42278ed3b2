"""Whatever happens to the coordinator or to Redis, the crawl ends as a local one does, within a minute."""

import time

from tests.cluster.servers import ended, until


def test_a_killed_coordinator_carries_on_when_started_again(local_crawl, library, server, workers, coordinator, stored):
    running = workers("a", "b")
    library.hold(after=25)
    first = coordinator()
    until(lambda: len(library.held) >= 2)
    first.kill()
    first.wait()
    library.go()

    until(lambda: server.client.xlen("searchbot:test:outcomes"))
    time.sleep(2)
    assert server.client.xlen("searchbot:test:outcomes") <= len(running)
    assert all(
        key.startswith(b"searchbot:test:") and server.client.pttl(key) != -1 for key in server.client.scan_iter()
    )

    ended(coordinator())
    for worker in running:
        ended(worker)
    assert stored() == local_crawl


def test_redis_may_stop_for_a_while_or_come_back_empty(
    local_crawl, tmp_path, library, server, workers, coordinator, stored
):
    running = workers("a", "b")
    library.hold(after=5)
    crawl = coordinator()
    until(lambda: library.held)
    server.client.save()
    server.stop()
    library.go()
    time.sleep(3)
    library.hold(after=35)
    server.start()

    until(lambda: library.held)
    server.stop()
    (tmp_path / "dump.rdb").unlink()
    library.go()
    time.sleep(1)
    server.start()

    said = ended(crawl)
    assert f"Redis at 127.0.0.1:{server.port} fails" in said
    assert "is back" in said
    for worker in running:
        ended(worker)
    assert stored() == local_crawl
