"""The HTTP API under load from wrk."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median
from urllib.parse import quote_plus

import psutil

from benchmarks.processes import FIRKIN, run
from benchmarks.rows import Row
from benchmarks.workspace import Workspace

_QUERIES, _CONNECTIONS, _SECONDS = 1000, 16, 10

_SCRIPT = """
local paths, at = {%s}, 0
function request()
  at = at %% #paths + 1
  return wrk.format("GET", paths[at])
end
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%%f, %%f, %%d]", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@contextmanager
def serving(data: Path, folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    command = [str(FIRKIN), "serve", "--data", str(data), "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            said = ""
            while not (found := re.search(r"Searching .* at (\S+)", said)):
                if not (line := server.stderr.readline()):
                    sys.exit(f"`firkin serve` failed:\n{said}")
                said += line
            yield found[1], psutil.Process(server.pid)
        finally:
            server.terminate()


def own_megabytes(server: psutil.Process) -> float:
    """Without the mapped index, which the system can take back."""
    memory = server.memory_info()
    return float(memory.rss - memory.shared) / 1e6


def serve(work: Workspace) -> Iterator[Row]:
    """`/api/search` with snippets under wrk, cycling through 1,000 distinct queries."""
    runs = work.ten.word_runs
    spare = [f"{a} {b}" for a, b in pairwise(runs)]
    queries = list(dict.fromkeys(runs + spare))[:_QUERIES]
    folder = work.scratch("serve")
    script = folder / "queries.lua"
    script.write_text(_SCRIPT % ",".join(f'"/api/search?q={quote_plus(q)}"' for q in queries))
    with serving(work.ten.firkin_index(), folder) as (address, server):

        def load(seconds: int) -> list[float]:
            done = run("wrk", "-t1", f"-c{_CONNECTIONS}", f"-d{seconds}s", "-s", script, address)
            return list(json.loads(done.output.splitlines()[-1]))

        warm_up = load(3)
        before = own_megabytes(server)
        rates, slowest, errors = zip(*(load(_SECONDS) for _ in range(work.runs)), strict=True)
        growth = own_megabytes(server) - before
    note = f"{len(queries):,} queries, {_CONNECTIONS} connections"
    yield Row("HTTP search with snippets", "queries/s", median(rates), limit=1000, note=note)
    yield Row("HTTP search, p99", "ms", median(slowest), limit=50)
    yield Row("HTTP search, failed requests", "errors", sum(errors) + warm_up[2], limit=0)
    yield Row("HTTP search, memory growth", "MB", growth, limit=5, note=f"from {before:.0f} MB")
