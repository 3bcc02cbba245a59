"""Runs Firkin as its users do."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from pagestore.folder import DataFolder
from pagestore.page import Page
from pagestore.segment import SegmentWriter
from pagestore.text import pack_text
from pagestore.warc import Capture

CHECKOUT = Path(__file__).parents[1]
MARKUP = '<script>alert(1)</script> "><img src=x onerror=alert(1)>'


class Program:
    """`firkin` or `scrapy` as a user runs it, in a process of its own."""

    def __init__(self, name, cwd):
        self.path = Path(sys.executable).with_name(name)
        self.cwd = cwd

    def __call__(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.path, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.cwd, text=True, timeout=240, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    @contextmanager
    def serving(self, *arguments):
        """Yields the address that the command prints, and ends the command with Ctrl-C."""
        command = [self.path, *map(str, arguments), "--port", "0"]
        with serving(command, self.cwd) as address:
            yield address


@contextmanager
def serving(command, cwd):
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=cwd, **options) as process:
        try:
            said = ""
            while not (found := re.search(r"Searching .* at (\S+)", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield found[1]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
        said += process.stderr.read()
    assert "Traceback" not in said, said


def document(url, title, text, **fields):
    return Page(url, time.time(), title=title, text=pack_text(text), **fields)


def publish(data, pages):
    """Add `pages` to a data folder and index it."""
    writer = SegmentWriter(DataFolder.create(data))
    writer.append([(page, Capture()) for page in pages])
    writer.close()
    Program("firkin", data.parent)("index", "--data", data)
