"""A disk that fails its Nth operation, and knows what a power cut would leave of a folder.

Files are real. Writes, syncs, renames, deletions and the frontier's statements pass through here.
"""

import errno
import io
import os
import shutil
import sqlite3
import stat
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

_open, _connect = io.open, sqlite3.connect
_NAMING = ("rename", "replace", "link", "symlink", "unlink")
_CHANGES = ("INSERT", "UPDATE", "DELETE")


class Disk:
    def __init__(self, root, fail_at=None, at_failure=lambda disk: None):
        """All that is in `root` now counts as durable."""
        self.root, self.operations = root, []
        self._fail_at, self._at_failure = fail_at, at_failure
        self._synced = {}  # by inode: a file's bytes, or a folder's {name: inode or link}
        self._pinned = {}  # a descriptor for each inode, lest its number be used again
        self._lock = threading.RLock()
        for path in [root, *root.rglob("*")]:
            if not path.is_symlink() and not _is_frontier(path.name):
                self._note_sync(path)

    def _pin(self, path):
        descriptor = os.open(path, os.O_RDONLY)
        inode = os.fstat(descriptor).st_ino
        if self._pinned.setdefault(inode, descriptor) != descriptor:
            os.close(descriptor)
        return inode

    def _content(self, inode):
        descriptor = self._pinned[inode]
        status = os.fstat(descriptor)
        if not stat.S_ISDIR(status.st_mode):
            return os.pread(descriptor, status.st_size, 0)
        names = {}
        for path in Path(f"/proc/self/fd/{descriptor}").iterdir():
            with suppress(FileNotFoundError):
                if not _is_frontier(path.name):
                    names[path.name] = path.readlink() if path.is_symlink() else self._pin(path)
        return names

    def _note_sync(self, path):
        inode = self._pin(path)
        self._synced[inode] = self._content(inode)

    def _operate(self, name, path):
        path = Path(f"/proc/self/fd/{path}").readlink() if isinstance(path, int) else Path(path)
        if not path.is_relative_to(self.root):
            return
        with self._lock:
            self.operations.append(f"{name} {path.relative_to(self.root)}")
            if len(self.operations) - 1 == self._fail_at:
                self._at_failure(self)
                raise OSError(errno.EIO, "Input/output error")

    def power_cut(self, copy, eager):
        """Write to `copy` only what was synced.

        An `eager` disk has also kept every change of name, and half of each file's unsynced end.
        The frontier is as far ahead of the pages as it can be: SQLite has lost nothing.
        """

        def restore(inode, path):
            now = self._content(inode)
            synced = self._synced.get(inode, type(now)())
            if isinstance(now, bytes):
                torn = eager and now.startswith(synced)
                path.write_bytes(now[: (len(now) + len(synced)) // 2] if torn else synced)
                return
            path.mkdir()
            for name, entry in (now if eager else synced).items():
                if isinstance(entry, Path):
                    (path / name).symlink_to(entry)
                else:
                    restore(entry, path / name)

        with self._lock:
            restore(self._pin(self.root), copy)
            for path in self.root.glob("frontier.sqlite*"):
                if not path.name.endswith("-shm"):
                    shutil.copy(path, copy)
        return copy

    @contextmanager
    def installed(self):
        disk = self

        class File(io.FileIO):
            def write(self, content):
                try:
                    disk._operate("write", self.fileno())
                except OSError:
                    super().write(content[: len(content) // 2])
                    raise
                return super().write(content)

        def open_file(file, mode="r", buffering=-1, *more, **options):
            if mode not in ("wb", "r+b"):
                return _open(file, mode, buffering, *more, **options)
            raw = File(file, mode)
            buffered = io.BufferedRandom if "+" in mode else io.BufferedWriter
            return buffered(raw) if buffering else raw

        def fsync(descriptor):
            with self._lock:
                self._operate("sync", descriptor)
                self._note_sync(f"/proc/self/fd/{descriptor}")

        def naming(name, function):
            def operation(*paths, **options):
                with self._lock:
                    self._operate(name, paths[name != "unlink"])
                    return function(*paths, **options)

            return operation

        class Database(sqlite3.Connection):
            def execute(self, statement, *values):
                return super().execute(self._counted(statement), *values)

            def executemany(self, statement, values):
                return super().executemany(
                    self._counted(statement) if values else statement, values
                )

            def _counted(self, statement):
                if statement.lstrip().startswith(_CHANGES):
                    try:
                        disk._operate("write", disk.root / "frontier.sqlite")
                    except OSError:
                        raise sqlite3.OperationalError("disk I/O error") from None
                return statement

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(io, "open", open_file)
            patch.setattr(os, "fsync", fsync)
            patch.setattr(sqlite3, "connect", lambda *a, **k: _connect(*a, **k, factory=Database))
            for name in _NAMING:
                patch.setattr(os, name, naming(name, getattr(os, name)))
            yield self

    def close(self):
        for descriptor in self._pinned.values():
            os.close(descriptor)


def _is_frontier(name):
    return name.startswith("frontier.sqlite")
