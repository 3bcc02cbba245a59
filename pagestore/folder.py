"""The data folder: where each part lives, and the version of what it holds."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkstemp

from pagestore.errors import DamagedError, FirkinError, VersionError

FORMAT = 1
_OWN_NAMES = {"damaged", "feedback", "inbox", "index", "log", "ranks", "token", "whoosh"}


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @classmethod
    def open(cls, root: str | os.PathLike[str]) -> "DataFolder":
        folder = cls(_absolute(root))
        try:
            version = int(folder._stamp.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            if folder.page_files():
                raise DamagedError(
                    f"{folder._stamp} is missing. It should hold: {FORMAT}"
                ) from None
            raise FirkinError(
                f"There is no Firkin data in {folder.root}. "
                "Run `firkin crawl URL` first, or name the folder with --data."
            ) from None
        except ValueError:
            raise DamagedError(f"{folder._stamp} is damaged. It should hold: {FORMAT}") from None
        if version > FORMAT:
            raise VersionError(
                f"{folder.root} was written by a newer Firkin (format {version}; this one reads "
                f"up to {FORMAT}). Upgrade Firkin."
            )
        return folder

    @classmethod
    def create(cls, root: str | os.PathLike[str]) -> "DataFolder":
        """Open the folder, making it first if need be. Only its owner can read a new one."""
        folder = cls(_absolute(root))
        if not folder._stamp.exists():
            folder.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder._claim()
            folder.repository.mkdir(mode=0o700, exist_ok=True)
            replace_file(folder._stamp, b"%d\n" % FORMAT)
        return cls.open(root)

    def _claim(self) -> None:
        """A folder that was there already may hold files of the user's own."""
        names = {path.name for path in self.root.iterdir()}
        if not names:
            with suppress(PermissionError):  # a mounted volume may be another user's
                self.root.chmod(0o700)
        elif self.repository.name not in names and (taken := sorted(names & _OWN_NAMES)):
            raise FirkinError(
                f"{self.root} is no data folder yet, and Firkin would write over its "
                f"{taken[0]!r}. Name another folder with --data."
            )

    @property
    def _stamp(self) -> Path:
        return self.root / "FORMAT"

    @property
    def repository(self) -> Path:
        """Segments: NAME.warc.gz with NAME.pages beside it. Names sort in order of creation."""
        return self.root / "repository"

    @property
    def indexes(self) -> Path:
        """Published indexes and the build cache, all derived from the repository."""
        return self.root / "index"

    @property
    def log(self) -> Path:
        return self.root / "log"

    @property
    def frontier(self) -> Path:
        return self.root / "frontier.sqlite"

    @property
    def shared_frontier(self) -> Path:
        """Present once the frontier is in Redis, which holds the same name for the folder."""
        return self.root / "frontier.redis"

    @property
    def ranks(self) -> Path:
        return self.root / "ranks"

    def page_files(self) -> list[Path]:
        return sorted(self.repository.glob("*.pages"))

    @contextmanager
    def lock(self, job: str, shared: bool = False, wait: bool = False) -> Iterator[None]:
        """Be the only process that does `job` here, or one of those that have it `shared`.

        The lock ends with the process.
        """
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        with (self.root / f"{job}.lock").open("w+") as file:  # NFS checks the mode against the kind
            try:
                fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FirkinError(
                    f"Another {job} is running in {self.root}. "
                    "Wait for it to end, or use another folder with --data."
                ) from None
            yield


def _absolute(root: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(root)).absolute()  # noqa: PTH111 (pathlib raises for ~nobody)


def sync(path: Path) -> None:
    """Make a file's content, or a folder's list of names, durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Write a small file so that a crash leaves either the old content or the new."""
    descriptor, name = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
    sync(path.parent)
