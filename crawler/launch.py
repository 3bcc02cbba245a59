"""Starting the processes of crawler.workers.

This loads nothing heavy, so a command can start them first, and they load Scrapy while it does.
"""

import socket
from subprocess import Popen

from crawler.pipes import spawn

# Room for many pages, since the event loop is slow to come round and send more.
BUFFER_BYTES = 4 << 20

Launched = tuple[Popen[bytes], socket.socket]
_early: list[Launched] = []


def launch_early(count: int) -> None:
    """One that no crawl takes ends with this process."""
    _early.extend(_launch() for _ in range(count))


def take_worker() -> Launched:
    return _early.pop() if _early else _launch()


def _launch() -> Launched:
    ours, theirs = socket.socketpair()
    for end in ours, theirs:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
    with theirs:
        return spawn("crawler.workers", theirs.fileno(), theirs.fileno()), ours
