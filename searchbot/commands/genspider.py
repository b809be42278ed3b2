"""`scrapy genspider`, which makes a source's spider for a name such as news.daily."""

import argparse
from pathlib import Path

from scrapy.commands import genspider
from scrapy.spiderloader import SpiderLoader

from search import vertical as verticals
from searchbot.loader import use_project_folder

_TEMPLATE = Path(__file__).with_name("source.tmpl")


class Command(genspider.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        use_project_folder()
        vertical, _, source = args[0].partition(".") if len(args) == 2 else ("", "", "")
        if source and vertical in verticals.names() and opts.template == "basic":
            assert self.settings is not None
            opts.template = str(_TEMPLATE)
            # The spider that the file's table stands for is no reason to refuse, only one that is written already.
            self.settings.set("SPIDER_LOADER_CLASS", SpiderLoader, priority="cmdline")
            print(f"It crawls what [sources.{source}] in {verticals.path_of(vertical)} says, with its own rules.")
        super().run(args, opts)
