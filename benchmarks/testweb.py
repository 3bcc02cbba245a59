"""A small real web on loopback: Debian's HTML manuals, one host each, served by nginx.

    python -m benchmarks.testweb [SITE...]     print the start URLs and serve until interrupted

With no SITE, every site in sites.tsv. Needs apt-get (after `apt-get update`) and nginx.
$TESTWEB_HOME holds the unpacked sites, and $TESTWEB_PORT changes the port.

The pages link to public hosts. Crawl them only with the scope held to the start hosts.
"""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

HOME = Path(os.environ.get("TESTWEB_HOME", Path(tempfile.gettempdir()) / "testweb")).absolute()
PORT = int(os.environ.get("TESTWEB_PORT", "8480"))
FIVE = ("python", "postgres", "django", "git", "boost")

_NGINX = """
daemon off; master_process off; pid "{scratch}/nginx.pid"; error_log stderr crit;
events {{ worker_connections {connections}; }}
http {{
  include /etc/nginx/mime.types; default_type application/octet-stream;
  log_format crawl '$status\\t$sent_http_content_type\\t$server_addr$request_uri';
  access_log "{log}" crawl buffer=64k flush=200ms;
  sendfile on; tcp_nopush on; keepalive_requests 100000; autoindex on;
  {servers}
}}
"""


class Site(NamedTuple):
    name: str
    package: str
    folder: str
    start: str
    address: str

    @property
    def root(self) -> Path:
        return HOME / self.package / self.folder

    @property
    def url(self) -> str:
        return f"http://{self.address}:{PORT}/{self.start.lstrip('/')}"


def read_table(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if line[:1] not in "#"]


def choose(names: Sequence[str] = ()) -> list[Site]:
    known = {row[0]: Site(*row) for row in read_table("sites.tsv")}
    if unknown := set(names) - set(known):
        sys.exit(f"There is no site {', '.join(sorted(unknown))}. There are: {', '.join(known)}.")
    return [known[name] for name in names or known]


def unpack(site: Site) -> None:
    if site.root.is_dir():
        return
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        command = ["apt-get", "download", "-qq", site.package]
        got = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if got.returncode:
            sys.exit(f"Cannot download {site.package}. Run `apt-get update`.\n{got.stderr}")
        tree = Path(scratch, "tree")
        subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), tree], check=True)
        tree.rename(HOME / site.package)


def _listening(site: Site) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((site.address, PORT)) == 0


@contextmanager
def serving(sites: Sequence[Site], log: Path) -> Iterator[list[str]]:
    """Yields the start URLs. Afterwards `log` has a line for each request."""
    if not shutil.which("nginx"):
        sys.exit("nginx is missing. Run `apt-get install nginx-light`.")
    if any(map(_listening, sites)):
        sys.exit(f"Port {PORT} is in use. Set TESTWEB_PORT.")
    for site in sites:
        unpack(site)
    servers = "\n".join(f'server {{ listen {s.address}:{PORT}; root "{s.root}"; }}' for s in sites)
    log.write_bytes(b"")
    connections = 4096 + len(sites)  # each address takes one
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(soft, connections), hard), hard))
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "nginx.conf")
        config.write_text(
            _NGINX.format(scratch=scratch, log=log, servers=servers, connections=connections)
        )
        with subprocess.Popen(["nginx", "-c", config]) as nginx:
            try:
                while not all(map(_listening, sites)):
                    if nginx.poll() is not None:
                        sys.exit("nginx stopped.")
                    time.sleep(0.02)
                yield [site.url for site in sites]
                time.sleep(0.5)  # for the log's buffer
            finally:
                nginx.terminate()


def pages_served(log: Path) -> list[str]:
    """The address and path of each HTML page that was sent, repeats included."""
    requests = (line.split("\t") for line in log.read_text().splitlines())
    return [unquote(page) for *answer, page in requests if answer == ["200", "text/html"]]


if __name__ == "__main__":
    HOME.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(choose(sys.argv[1:]), HOME / f"{PORT}.log") as seeds:
        print(*seeds, sep="\n", flush=True)
        signal.pause()
