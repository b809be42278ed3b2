"""`scrapy genspider`, which makes a source's spider for a name such as news.daily."""

import argparse
from pathlib import Path

from scrapy.commands import genspider
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.conf import closest_scrapy_cfg

from search import vertical as verticals
from searchbot import spiders
from searchbot.loader import use_project_folder

_TEMPLATE = Path(__file__).with_name("source.tmpl")
_CLONE = Path(__file__).resolve().parents[2]


class Command(genspider.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        use_project_folder()
        assert self.settings is not None
        module = self.settings["NEWSPIDER_MODULE"]
        # Outside a clone that module is part of the installed package, which the next upgrade replaces.
        is_installed = module == spiders.__name__ and Path(closest_scrapy_cfg()).parent != _CLONE
        if is_installed:
            self.settings.set("NEWSPIDER_MODULE", "", priority="cmdline")
        vertical, _, source = args[0].partition(".") if len(args) == 2 else ("", "", "")
        if source and vertical in verticals.names() and opts.template == "basic":
            opts.template = str(_TEMPLATE)
            # The spider that the file's table stands for is no reason to refuse, only one that is written already.
            self.settings.set("SPIDER_LOADER_CLASS", SpiderLoader, priority="cmdline")
            print(f"It crawls what [sources.{source}] in {verticals.path_of(vertical)} says, with its own rules.")
            if is_installed:
                module = genspider.sanitize_module_name(args[0])
                title = "".join(word.capitalize() for word in module.split("_"))
                print(f'Add this line to that table: spider = "{module}.{title}Spider"')
        super().run(args, opts)
