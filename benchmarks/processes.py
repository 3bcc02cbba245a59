"""Runs and times whole processes."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Container
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple, TypeVar

import psutil

T = TypeVar("T")

FIRKIN = Path(sys.executable).with_name("firkin")


class Run(NamedTuple):
    seconds: float
    output: str
    megabytes: float  # peak PSS summed over its processes, if asked for


def run(*command: object, accept: Container[int] = (0,), memory: bool = False) -> Run:
    """Run in an empty folder and without proxies, so that the user's settings play no part."""
    words = list(map(str, command))
    if not shutil.which(words[0]):
        sys.exit(f"{words[0]} is missing. docs/benchmarks.md says what to install.")
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    ended, pipe = Event(), subprocess.PIPE
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as watcher:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=env, stdout=pipe, stderr=pipe)
        peak = watcher.submit(_peak_megabytes, process.pid, ended) if memory else None
        try:
            output, errors = process.communicate()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
            process.kill()
    if process.returncode not in accept:
        sys.exit(f"`{' '.join(words)}` failed:\n{errors.decode(errors='replace')[-2000:]}")
    return Run(seconds, output.decode(errors="replace"), peak.result() if peak else 0)


def _peak_megabytes(pid: int, ended: Event) -> float:
    peak = 0
    while not ended.wait(0.2):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
    return peak / 1e6


def in_turn(runs: int, *sides: Callable[[], float]) -> list[float]:
    """Each side's median. The sides take turns, so that a slow minute is shared."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def in_new_process(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
