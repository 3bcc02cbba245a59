"""What Scrapy's users expect still holds where Firkin takes a shorter way."""

import pytest
from scrapy import Request, Spider
from scrapy.exceptions import DropItem
from scrapy.http import Headers, HtmlResponse

from crawler.readers import READERS, Document
from crawler.responses import as_headers, as_response, header_lines
from tests.mockweb import Reply, page


class DropsOne:
    stats = None

    @classmethod
    def from_crawler(cls, crawler):
        cls.stats = crawler.stats
        return cls()

    def process_item(self, item):
        if item["url"].endswith("/b"):
            raise DropItem("unwanted")
        return item


def test_items_are_counted(crawl, web):
    web.routes.update({"/": Reply("<a href=a>a</a><a href=b>b</a>"), "/a": Reply("a")})
    web.routes["/b"] = Reply("b")
    crawl(web.url("/"), pipelines={DropsOne: 500})
    stats = DropsOne.stats.get_stats()
    assert (stats["item_scraped_count"], stats["item_dropped_count"]) == (2, 1)


def test_the_debug_log_names_each_fetch(crawl, web):
    web.routes["/"] = Reply("Hello")
    status, log = crawl.command(web.url("/"), "-s", "LOG_LEVEL=DEBUG", "-s", "WORKERS=2")
    assert status == 0
    assert f"Fetched {web.url('/')} (200)" in log


class Renders:
    """As a browser would, it gives the page in UTF-8 whatever the page says of itself."""

    def process_response(self, request, response):
        return HtmlResponse(response.url, body=response.text, encoding="utf-8")


@pytest.mark.parametrize("own_reader", [False, True])
def test_workers_read_what_one_process_would(crawl, web, monkeypatch, own_reader):
    if own_reader:
        monkeypatch.setitem(READERS, "text/html", lambda got, _: Document(got.url, text="Own я"))
    body = page("", "я", head="<meta charset=koi8-r>").encode("koi8-r")
    web.routes["*"] = Reply(body, type="text/html")
    seeds = [web.url(f"/{n}") for n in range(30)]
    # Slowly, so that the worker is ready before the end.
    crawl(*seeds, WORKERS=2, DOWNLOAD_DELAY=0.04, DOWNLOADER_MIDDLEWARES={Renders: 100})
    texts = {crawl.text(path).strip() for path in crawl.stored()}
    assert texts == {"Own я" if own_reader else "я"}


def test_a_header_in_any_case_replaces_the_default(crawl, web):
    class Spelling(Spider):
        name = "spelling"

        async def start(self):
            yield Request(web.url(), headers={"accept": "own", "accept-language": None})

        def parse(self, response):
            pass

    web.routes["/"] = page("Home")
    defaults = {"Accept": "*/*", "Accept-Language": "en", "user-agent": "Mine"}
    crawl(spider=Spelling, DEFAULT_REQUEST_HEADERS=defaults)
    sent = web.hits[-1].headers
    assert [sent.get_all(name) for name in defaults] == [["own"], None, ["Mine"]]


def test_headers_are_as_scrapy_makes_them():
    lines = [(b"content-TYPE", b"text/html; charset=koi8-r"), (b"Via", b"a"), (b"VIA", b"b")]
    response = as_response("http://site.test/", 200, as_headers(lines), "я".encode("koi8-r"))
    assert response.headers == Headers(lines)
    assert header_lines(response.headers)[1:] == [(b"Via", b"a"), (b"Via", b"b")]
    assert (type(response), response.text) == (HtmlResponse, "я")
