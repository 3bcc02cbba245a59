"""A TCP relay in front of Redis, which cuts the connection at the Nth command."""

import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Handler(StreamRequestHandler):
    def handle(self):
        relay, self.muted = self.server, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.port)) as redis:
            replies = threading.Thread(target=self.pass_replies, args=(redis,), daemon=True)
            replies.start()
            while command := self.read_command():
                self.muted = relay.is_cut()
                if relay.applied or not self.muted:
                    redis.sendall(command)
                    if self.muted:
                        replies.join()
                if self.muted:
                    relay.at_cut()
                    break
            redis.shutdown(socket.SHUT_RDWR)

    def read_command(self):
        parts = [self.rfile.readline()]
        for _ in range(int(parts[0][1:] or 0)):
            length = self.rfile.readline()
            parts += length, self.rfile.read(int(length[1:] or 0) + 2)
        return b"".join(parts)

    def pass_replies(self, redis):
        with suppress(OSError):
            while (reply := redis.recv(1 << 16)) and not self.muted:
                self.request.sendall(reply)
        with suppress(OSError):
            if not self.muted:
                self.request.shutdown(socket.SHUT_RDWR)


class Relay(ThreadingTCPServer):
    """The commands numbered in `cuts` get no reply. Unless `applied`, Redis never sees them."""

    daemon_threads = True

    def __init__(self, redis, cuts=(), applied=False, at_cut=lambda: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port, self.cuts, self.applied, self.at_cut = redis.port, cuts, applied, at_cut
        self.url = redis.url.replace(f":{redis.port}/", f":{self.server_address[1]}/")
        self.commands = 0
        self._lock = threading.Lock()

    def is_cut(self):
        with self._lock:
            self.commands += 1
            return self.commands - 1 in self.cuts

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
