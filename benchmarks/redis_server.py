"""A real redis-server on loopback, with a password and an append-only file."""

import socket
import subprocess
import time
from pathlib import Path
from typing import Self

import redis
from scrapy.settings import Settings

from crawler.cluster.connection import Connection
from crawler.cluster.frontier import RedisFrontier


class RedisServer:
    password = "hunter2secret"

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "redis"
        self.folder.mkdir()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self) -> None:
        options = {"port": self.port, "bind": "127.0.0.1", "dir": self.folder, "save": ""}
        options |= {"appendonly": "yes", "requirepass": self.password}
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        self._process = subprocess.Popen(["redis-server", *words], stdout=subprocess.DEVNULL)
        while self._process.poll() is None:
            try:
                self.client.ping()
                return
            except redis.ConnectionError:
                time.sleep(0.01)
        raise RuntimeError("redis-server stopped")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def frontier(self) -> RedisFrontier:
        return RedisFrontier(Connection(Settings({"REDIS_URL": self.url, "WORKER_TIMEOUT": 15})))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.client.close()
        self.kill()
