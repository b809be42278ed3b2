from tests.archive.conftest import command  # noqa: F401
from tests.ingest.conftest import quick_crawl  # noqa: F401
from tests.web.conftest import serve  # noqa: F401
