import argparse

from scrapy.commands import shell

from firkin.bridge import Trial


class Command(Trial, shell.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        self.settings.set("DOWNLOADER", "crawler.shell.ShellDownloader", "cmdline")
