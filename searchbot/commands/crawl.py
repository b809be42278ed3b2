"""`scrapy crawl`, with one-line errors and the exit codes of `searchbot crawl`."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from search.errors import InputError, SearchbotError
from searchbot.console import note
from searchbot.loader import VerticalLoader, use_project_folder
from searchbot.runner.launch import Launch
from searchbot.target import Target


class Command(crawl.Command):
    def long_desc(self) -> str:
        return "Crawl a vertical (news) or one source (news.daily). -a all=1 and -a follow=1 are --all and --follow."

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        loader = process and process.spider_loader
        if len(args) != 1 or not isinstance(loader, VerticalLoader) or loader.is_plain(args[0]):
            super().run(args, opts)
            return
        use_project_folder()
        try:
            if not isinstance(process, AsyncCrawlerProcess):
                raise InputError("A vertical needs the asyncio reactor. Leave TWISTED_REACTOR at its default.")
            Launch(process, Target.named(args[0]), opts.spargs).run()
        except SearchbotError as error:
            note(str(error))
            self.exitcode = error.exit_code
