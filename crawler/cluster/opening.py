"""Tying a data folder to one Redis database, and moving its frontier there."""

import secrets
from contextlib import closing
from pathlib import Path

from scrapy.settings import BaseSettings

from crawler.cluster.connection import Connection
from crawler.cluster.frontier import RedisFrontier
from crawler.frontier import SqliteFrontier
from pagestore.errors import FirkinError, VersionError
from pagestore.folder import DataFolder, replace_file, sync

_FORMAT = 1  # of the keys that frontier.lua and team.lua describe


def open_shared(folder: DataFolder, settings: BaseSettings) -> RedisFrontier:
    """A worker with a folder of its own would put pages where no index finds them."""
    frontier = RedisFrontier(connection := Connection(settings))
    try:
        with folder.lock("join", wait=True):
            _bind(folder, connection)
            if folder.frontier.exists():
                _move(folder, frontier)
    except BaseException:
        frontier.close()
        raise
    return frontier


def _bind(folder: DataFolder, connection: Connection) -> None:
    mark = folder.shared_frontier
    if not mark.exists():
        _introduce(mark, connection)
    ours = mark.read_bytes().strip() if mark.exists() else b""
    theirs, version = connection.read("read", "meta", "HMGET", "folder", "format")
    if not theirs:
        raise FirkinError(
            f"This Redis database does not hold the crawl of {folder.root}. Check REDIS_URL. If "
            f"Redis has lost it, delete {mark.name} there and name the seeds: no page is lost."
        )
    if ours != theirs:
        raise FirkinError(
            f"This Redis database holds the crawl of another data folder than {folder.root}. "
            "Give every worker the one shared folder with --data, or end REDIS_URL with another "
            "database's number."
        )
    if int(version) != _FORMAT:
        raise VersionError("The crawl in Redis is from another version of Firkin. Use that one.")


def _introduce(mark: Path, connection: Connection) -> None:
    """The folder's name is a draft until Redis has it, so that a crash leaves no one-sided tie."""
    draft = mark.with_name(f"{mark.name}.draft")
    if not draft.exists():
        replace_file(draft, secrets.token_hex(8).encode())
    if connection.read("bind", draft.read_bytes(), _FORMAT):
        draft.replace(mark)
        sync(mark.parent)
    else:
        draft.unlink()


def _move(folder: DataFolder, frontier: RedisFrontier) -> None:
    """The file goes last, so that a crash only repeats the copying."""
    with closing(SqliteFrontier(folder.frontier)) as local:
        local.begin("")  # so that no lease or held outcome leaves a version in doubt
        frontier.adopt(local.rows())
        frontier.save_paces({site: local.pace(site) for site in local.origins(waiting=False)})
        for name, text in local.lasting_notes():
            frontier.save_note(name, text)
    folder.frontier.unlink()
    sync(folder.root)  # or a power cut could bring it back, to be copied over newer rows
