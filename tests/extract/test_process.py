import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock

from search.causes import LOCAL_FAULT
from search.extract.limits import MIB
from search.extract.process import Extractor
from search.model import Verdict
from tests.extract.bodies import job


class Misbehaving:
    """Stands in for a Page. In the child it runs some code when the parser first looks at it."""

    body = b""

    def __init__(self, code):
        self.code = code

    def header(self, name):
        exec(self.code)


def misbehaving(code):
    return Misbehaving(code), *job("")[1:]


def test_each_page_gets_its_own_reading_whichever_thread_submits_it():
    with closing(Extractor()) as extractor, ThreadPoolExecutor(4) as threads:
        extractor.start()
        futures = list(threads.map(lambda number: extractor.submit(*job(f"<p>{number}")), range(100)))
        assert [future.result(60).document.text for future in futures] == [str(number) for number in range(100)]


def test_a_parser_that_fails_costs_one_document_and_names_the_limit():
    faults = {
        "import re; re.match('(a+)+b', 'a' * 60)": "limit on time per extraction (3 s)",
        "import os; os._exit(9)": "crashed",
        "print('noise', flush=True); raise KeyError('x')": "failed with KeyError",
    }
    if sys.platform == "linux":
        faults["bytearray(2**30)"] = "limit on memory per extraction (512 MiB)"
    with closing(Extractor(seconds=3, memory=512 * MIB)) as extractor:
        pairs = [(extractor.submit(*misbehaving(code)), extractor.submit(*job("<p>Fine"))) for code in faults]
        for (bad, good), reason in zip(pairs, faults.values(), strict=True):
            assert bad.result(60).verdict is Verdict.OBSTACLE
            assert reason in bad.result().reason
            assert good.result(60).document.text == "Fine"


def test_closing_does_not_wait_for_a_parser():
    extractor = Extractor(seconds=600)
    extractor.submit(*job("<p>Fine")).result(60)
    future = extractor.submit(*misbehaving("import time; time.sleep(600)"))
    extractor.close()
    assert future.cancelled()


def test_the_child_ignores_ctrl_c():
    with closing(Extractor()) as extractor:
        code = "import signal; signal.raise_signal(signal.SIGINT); raise ValueError('still here')"
        assert "still here" in extractor.submit(*misbehaving(code)).result(60).reason


def test_the_child_ends_with_a_parent_that_is_killed(tmp_path):
    lock, ready = tmp_path / "lock", tmp_path / "ready"
    code = (
        f"import filelock, time; held = filelock.FileLock({str(lock)!r}); held.acquire(); "
        f"open({str(ready)!r}, 'w'); time.sleep(100)"
    )
    script = f"from tests.extract.test_process import *; Extractor(seconds=100).submit(*misbehaving({code!r})).result()"
    with subprocess.Popen(
        [sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    ) as parent:
        deadline = time.monotonic() + 60
        while not ready.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        parent.kill()
    assert ready.exists()
    with FileLock(lock, timeout=30) as freed:
        assert freed.is_locked


def test_the_crawlers_side_loads_no_parser():
    script = "import sys, search.extract.process, search.extract.kinds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"lxml", "trafilatura", "pypdfium2", "py3langid", "feedparser"}.isdisjoint(loaded)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals")
def test_a_killed_parser_is_tried_again_and_then_is_a_local_fault(tmp_path):
    kill = "import os; os.kill(os.getpid(), 9)"
    once = f"import os\nif not os.path.exists(p := {str(tmp_path / 'killed')!r}): os.mkdir(p); {kill}\nraise KeyError"
    with closing(Extractor()) as extractor:
        assert "KeyError" in extractor.submit(*misbehaving(once)).result(60).reason
        assert extractor.submit(*misbehaving(kill)).result(60).cause == LOCAL_FAULT
        assert extractor.submit(*misbehaving("raise OSError(28, 'No space')")).result(60).cause == LOCAL_FAULT
