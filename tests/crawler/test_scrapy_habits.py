"""What Scrapy's users expect still holds where Firkin takes a shorter way."""

from scrapy.exceptions import DropItem
from scrapy.http import Headers, HtmlResponse

from crawler.responses import as_headers, as_response, header_lines
from tests.mockweb import Reply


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


def test_headers_are_as_scrapy_makes_them():
    lines = [(b"content-TYPE", b"text/html; charset=koi8-r"), (b"Via", b"a"), (b"VIA", b"b")]
    response = as_response("http://site.test/", 200, as_headers(lines), "я".encode("koi8-r"))
    assert response.headers == Headers(lines)
    assert header_lines(response.headers)[1:] == [(b"Via", b"a"), (b"Via", b"b")]
    assert (type(response), response.text) == (HtmlResponse, "я")
