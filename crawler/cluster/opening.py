"""Tying a data folder to one Redis database, and moving its frontier there."""

import secrets
from contextlib import closing

from scrapy.settings import BaseSettings

from crawler.cluster.connection import Connection
from crawler.cluster.frontier import RedisFrontier
from crawler.frontier import SqliteFrontier
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder, replace_file


def open_shared(folder: DataFolder, settings: BaseSettings) -> RedisFrontier:
    """A worker with a folder of its own would put pages where no index finds them."""
    frontier = RedisFrontier(connection := Connection(settings))
    try:
        with folder.lock("join", wait=True):
            mark = folder.shared_frontier
            name = mark.read_text().strip() if mark.exists() else ""
            if not name and not connection.read("read", "meta", "HEXISTS", "folder"):
                replace_file(mark, (name := secrets.token_hex(8)).encode())
            if not name or not connection.read("bind", name):
                raise FirkinError(
                    f"This Redis database holds the crawl of another data folder than "
                    f"{folder.root}. Give every worker the one shared folder with --data, or end "
                    "REDIS_URL with another database's number."
                )
            if folder.frontier.exists():
                _move(folder, frontier)
    except BaseException:
        frontier.close()
        raise
    return frontier


def _move(folder: DataFolder, frontier: RedisFrontier) -> None:
    """The file goes last, so that a crash only repeats the copying."""
    with closing(SqliteFrontier(folder.frontier)) as local:
        local.begin("")  # so that no lease or held outcome leaves a version in doubt
        frontier.adopt(local.rows())
        frontier.save_paces({site: local.pace(site) for site in local.origins(waiting=False)})
        for name, text in local.lasting_notes():
            frontier.save_note(name, text)
    folder.frontier.unlink()
