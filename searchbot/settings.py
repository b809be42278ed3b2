"""Scrapy settings. A vertical's [scrapy] table overrides them, and -s overrides both.

They hold for plain Scrapy spiders in this project too. `searchbot.components` adds what only a source's spider needs.
"""

import sys

BOT_NAME = "searchbot"
USER_AGENT = "searchbot/0.1"  # The vertical's `contact` is added to it.

SPIDER_LOADER_CLASS = "searchbot.loader.VerticalLoader"
SPIDER_MODULES = ["searchbot.spiders"]
NEWSPIDER_MODULE = "searchbot.spiders"
COMMANDS_MODULE = "searchbot.commands"

# A pipeline of your own goes between extract and duplicates, where it can edit or drop each document.
ITEM_PIPELINES = {
    "searchbot.pipelines.ExtractPipeline": 10,
    "searchbot.pipelines.DuplicatesPipeline": 980,
    "searchbot.pipelines.StorePipeline": 990,
    "searchbot.pipelines.IndexPipeline": 1000,
}

ROBOTSTXT_OBEY = True
AUTOTHROTTLE_ENABLED = True
RETRY_TIMES = 3

# Over all servers. A request that waits for its server's turn is not counted. Windows' select() takes 512 sockets.
CONCURRENT_REQUESTS = 256 if sys.platform == "win32" else 512
CONCURRENT_ITEMS = 2  # Scrapy starts this many tasks for every response.
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 32 * 2**20

DOWNLOAD_MAXSIZE = 64 * 2**20
DOWNLOAD_WARNSIZE = DOWNLOAD_MAXSIZE
DOWNLOAD_TIMEOUT = 60
DOWNLOAD_VERIFY_CERTIFICATES = True
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}

# Both listen on a port and run whatever Python they are sent.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "INFO"
FEED_EXPORT_ENCODING = "utf-8"
WARN_ON_GENERATOR_RETURN_VALUE = False
