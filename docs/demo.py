"""`make run` with no URL: render this manual, serve it on loopback, and run `firkin up` on it."""

import re
import sys
import threading
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt

from firkin.cli import main

CHECKOUT = Path(__file__).resolve().parents[1]

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>
body {{ max-width: 48rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.55 system-ui }}
pre {{ padding: .75rem; overflow-x: auto; background: #8882 }}
img {{ max-width: 100% }}
table {{ border-collapse: collapse }}
td, th {{ padding: .3rem .6rem; border-bottom: 1px solid #8885; text-align: left }}
</style>
<main>{body}</main>
"""


def render(source: Path) -> str:
    markdown = MarkdownIt("commonmark").enable("table")
    tokens = markdown.parse(source.read_text(encoding="utf-8"))
    headings = [
        (t, tokens[i + 1].content) for i, t in enumerate(tokens) if t.type == "heading_open"
    ]
    for heading, text in headings:
        heading.attrSet("id", re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    body = markdown.renderer.render(tokens, markdown.options, {})
    body = re.sub(r'(href="[^":]*)\.md\b', r"\1.html", body).replace("README.html", "index.html")
    return PAGE.format(title=escape(headings[0][1] if headings else source.stem), body=body)


def write_site(site: Path) -> None:
    (site / "docs").mkdir(parents=True)
    for source in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]:
        page = (site / source.relative_to(CHECKOUT)).with_suffix(".html")
        page.write_text(render(source), encoding="utf-8")
    (site / "README.html").rename(site / "index.html")
    for linked in [*CHECKOUT.glob("docs/*.png"), *CHECKOUT.glob("crawler/pipelines/*.py")]:
        link = site / linked.relative_to(CHECKOUT)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(linked)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    with TemporaryDirectory(prefix="firkin-demo-") as scratch:
        write_site(Path(scratch, "site"))
        handler = partial(QuietHandler, directory=f"{scratch}/site")
        manual = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=manual.serve_forever, daemon=True).start()
        start = f"http://127.0.0.1:{manual.server_port}/"
        print(
            f"Crawling Firkin's own manual at {start}. For your site: make run URL=...", flush=True
        )
        sys.exit(main(["up", start, "--data", f"{scratch}/data", *sys.argv[1:]]))
