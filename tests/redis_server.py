import shutil

import pytest

from benchmarks import redis_server


class RedisServer(redis_server.RedisServer):
    def start(self):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed")
        super().start()
