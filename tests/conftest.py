"""Fixtures that let a test read as a user's story. The vertical under test is called "test"."""

import gc
import os
from dataclasses import dataclass
from pathlib import Path

import certifi
import pytest
import tomlkit
import trustme
from hypothesis import HealthCheck, settings

import search
from search import vertical as verticals
from search.pace import tune_for_start
from tests import preloaded
from tests.site import Site

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
# These start first, so that no test process ends long after the others.
LONGEST_FILES = {"test_opensearch.py", "test_rendering.py"}

tune_for_start()
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_configure():
    preloaded.install()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


def pytest_collection_finish():
    gc.freeze()  # The modules are no garbage, and each full search for some would walk through them.


def pytest_make_parametrize_id(val, argname):
    """Every test process must arrive at the same names, and gzip and ZIP files hold the time of their making."""
    return argname if isinstance(val, bytes) else None


@dataclass
class Clock:
    offset: float = 0.0

    def advance(self, seconds):
        self.offset += seconds

    @property
    def program(self):
        return "tests.launch" if self.offset else "searchbot"

    @property
    def environment(self):
        return {**os.environ, "TEST_CLOCK_OFFSET": str(self.offset), "PYTHONPATH": str(ROOT)}


@pytest.fixture(scope="session", autouse=True)
def system_authorities(tmp_path_factory):
    """Each crawl reads all the certificates that the system trusts. Here that is one, and this gives the usual file."""
    usual, ours = os.environ.get("SSL_CERT_FILE") or certifi.where(), tmp_path_factory.mktemp("tls") / "authority.pem"
    trustme.CA().cert_pem.write_to_path(ours)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(ours))
        yield usual


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public test sets are not in ../shared/data; docs/benchmarks.md says where to get them")
    return SHARED_DATA


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty working folder, and no proxy."""
    (tmp_path / "verticals").mkdir()
    monkeypatch.setenv("SEARCHBOT_HOME", str(tmp_path))
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "REDIS_URL"]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
def make_site():
    sites = []

    def make(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def write_vertical(home):
    """write_vertical(sources={"a": {"start": ...}}, engine=...) writes the file, with no delay, and loads it."""

    def write(name="test", **keys):
        (home / "verticals" / f"{name}.toml").write_text(tomlkit.dumps({"delay": 0, **keys}), encoding="utf-8")
        return verticals.load(name)

    return write


@pytest.fixture
def clock():
    """The clock that commands see."""
    return Clock()


@pytest.fixture
def start(home, clock):
    """Starts `searchbot` as a process of its own, which is killed if it outlives the test."""
    processes = []

    def start(*arguments, **options):
        processes.append(preloaded.start(clock.program, *arguments, cwd=home, env=clock.environment, **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            process.kill()
            process.wait()


@pytest.fixture
def searchbot(home, clock):
    """Runs `searchbot` to its end, checks the exit code, and gives its stdout and stderr."""

    def run(*arguments, code=0):
        done = preloaded.run(clock.program, *arguments, cwd=home, env=clock.environment)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def crawl(home, site, write_vertical, searchbot):
    """Crawls the vertical. If there is none yet, or keys are given, it has one source that starts at `site`."""

    def crawl(*, all=False, code=0, **keys):
        if keys or not (home / "verticals" / "test.toml").exists():
            write_vertical(sources={"site": {"start": site.url("/"), **keys}})
        return searchbot("crawl", "test", *(["--all"] if all else []), code=code)

    return crawl


@pytest.fixture
def find(home):
    def find(query, **options):
        with search.open("test") as vertical:
            return [hit.url for hit in vertical.search(query, **{"limit": 1000, **options}).hits]

    return find


@pytest.fixture
def why(home):
    def why(url):
        with search.open("test") as vertical:
            return vertical.why(url)

    return why
