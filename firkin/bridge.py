"""Base classes for `firkin.scrapy_commands`."""

import argparse
from tempfile import TemporaryDirectory

from scrapy import Spider
from scrapy.commands import ScrapyCommand

from firkin import commands
from firkin.arguments import add_data_option, given_settings, parse
from firkin.config import Config, put_working_folder_last
from firkin.config.for_scrapy import apply_user_settings
from firkin.descriptors import allow_many_connections
from firkin.failures import exit_on_failure


class FirkinCommand(ScrapyCommand):
    """Runs the `firkin` command that has the name of the subclass's module."""

    requires_crawler_process = False

    @property
    def _name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def short_desc(self) -> str:
        return commands.summary(commands.load(self._name))

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        # Scrapy's parser would split a query word such as `-site`, so it is left no options to see.
        parser.prefix_chars = "\0"

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        command = commands.load(self._name)
        parser = argparse.ArgumentParser(f"scrapy {self._name}", description=command.__doc__)
        command.add_options(parser)
        add_data_option(parser)
        super().add_options(parser)
        super().process_options(args, parse(parser, args, opts))

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with exit_on_failure():
            commands.load(self._name).run(opts, Config.load(given_settings(opts)))


class Configured(ScrapyCommand):
    """Gives one of Scrapy's own commands `--data`, `firkin.toml` and checked settings."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_data_option(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        with exit_on_failure():
            put_working_folder_last()
            apply_user_settings(Config.load(given_settings(opts)), self.settings)
            opts.set = []  # or Scrapy would put the typed text back over the checked values
            super().process_options(args, opts)


class Trial(Configured):
    """For commands that only try something out, and so must leave the data folder's crawl alone."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        self._scratch = TemporaryDirectory(prefix="firkin-")
        self.settings.setdict({"DATA_DIR": self._scratch.name, "REDIS_URL": ""}, "cmdline")


class SpiderCommand(Configured):
    """Runs a spider with the progress line, summary and exit status of `firkin crawl`."""

    requires_crawler_process = False

    def _run_crawler(self, spidercls: type[Spider] | str, opts: argparse.Namespace) -> None:
        from crawler.run import run_spider

        assert self.settings is not None
        with exit_on_failure():
            allow_many_connections()
            if run_spider(self.settings, spidercls, opts.spargs).interrupted:
                raise KeyboardInterrupt
