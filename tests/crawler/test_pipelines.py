import json
from dataclasses import dataclass
from datetime import date

import pytest
from scrapy import Field, FormRequest, Item, Request, Spider
from scrapy.exceptions import DropItem
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from crawler.pipelines import ResolveUrls
from pagestore.crawllog import Fate
from pagestore.errors import FirkinError
from pagestore.page import Kind
from pagestore.text import Font, unpack_text
from tests.mockweb import Reply, page, redirect, text


@pytest.fixture
def web(web):
    web.routes |= {
        "/": page("Home", "Welcome", "/a"),
        "/a": "<title>A</title><main><h2 id=wings>Wings</h2><p>Lift.<h2 id=ann>Ann</h2>"
        '<p>Ask <a href="/b">Ann</a> today.</main>',
        "/b": page("B", "Last"),
    }
    return web


def pipeline(function):
    return type("Mine", (), {"process_item": lambda self, item: function(item)})


def test_a_pipeline_changes_what_is_stored_even_when_the_page_has_not(crawl, web):
    def tag(item):
        return {**item, "title": item["title"] + "\n!", "team": ["x"], "seen": date(2020, 1, 2)}

    crawl(web.url())
    crawl(web.url(), pipelines={pipeline(tag): 500})
    stored = crawl.latest()["/a"]
    assert (stored.title, stored.fields) == ("A !", {"team": ["x"], "seen": "2020-01-02"})
    assert Font.HEADING.mark + "Wings" in unpack_text(stored.text)


def test_edited_text_keeps_surviving_marks_and_nothing_removed(crawl, web):
    def redact(item):
        return item | {"text": item["text"].replace("Ann", "\x0e\x07someone")}

    crawl(web.url(), pipelines={pipeline(redact): 500})
    stored = crawl.latest()["/a"]
    marked = unpack_text(stored.text)
    assert marked.startswith(f"\x0ewings\n{Font.HEADING.mark}Wings\n{Font.PLAIN.mark}Lift.\n")
    assert "ann" not in marked.lower()
    assert marked.count("\x0e") == 1
    assert [(link.url, link.text) for link in stored.links.unpack()] == [(web.url("/b"), "")]


@pytest.mark.parametrize("order", [500, 2000])
def test_a_dropped_page_is_removed_and_its_links_followed(crawl, web, order):
    def drop(item):
        if item["title"] == "A":
            raise DropItem("not wanted")
        return item

    crawl(web.url(), pipelines={pipeline(drop): order})
    assert crawl.stored() == {"/", "/b"}
    assert crawl.latest()["/a"].kind is Kind.REMOVED


@pytest.mark.parametrize("fault", [lambda item: 1 / 0, lambda item: None])
def test_a_pipeline_that_raises_stops_nothing_and_removes_nothing(crawl, web, fault):
    summary = crawl(web.url(), pipelines={pipeline(fault): 500})
    assert (summary.fates[Fate.CRASHED], summary.waiting, crawl.stored()) == (3, 0, set())
    crawl(web.url())
    crawl(web.url(), pipelines={pipeline(fault): 500})
    assert crawl.stored() == set(web.routes)


def test_the_crawl_needs_no_pipelines(crawl, web):
    summary = crawl(web.url(), ITEM_PIPELINES={})
    assert (summary.fates[Fate.FETCHED], summary.waiting, crawl.records()) == (3, 0, [])


def test_scrapy_crawl_exports_items(crawl, web, tmp_path):
    out = tmp_path / "items.jsonl"
    status, log = crawl.command("site", "-a", f"start={web.url()}", "-o", str(out), front="scrapy")
    assert (status, len(log.splitlines())) == (0, 1), log
    assert "3 stored" in log
    items = {item["title"]: item for item in map(json.loads, out.read_text().splitlines())}
    assert items["A"]["text"].split("\n")[:2] == ["Wings", "Lift."]
    assert items["A"]["links"] == [[web.url("/b"), "Ann", 0]]
    found = [items["B"][name] for name in ("url", "depth", "referrer", "anchor_text")]
    assert found == [web.url("/b"), 2, web.url("/a"), "Ann"]


def test_scrapy_crawl_fails_clearly(crawl, web):
    status, log = crawl.command("site", "-a", f"start={web.url('/none')}", front="scrapy")
    assert (status, len(log.splitlines())) == (1, 1), log
    assert "HTTP 404" in log


class Ordinary(Spider):
    name = "ordinary"

    def parse(self, response):
        yield {"no": "url"}
        yield response.follow("/moved", self.detail, cb_kwargs={"label": "via redirect"})
        yield response.follow("/b", lambda reply: self.detail(reply, "lambda"))
        yield response.follow("/b", self.detail, cb_kwargs={"label": "duplicate"})
        yield response.follow("/closed", self.detail, errback=self.refused)
        yield FormRequest(response.urljoin("/form"), formdata={"q": "é"}, callback=self.posted)
        yield Request("file:///nowhere", self.detail)

    def detail(self, response, label):
        yield {"url": response.url, "label": label}

    async def posted(self, response):
        extra = await Request(response.urljoin("/extra"))
        yield {"url": response.urljoin("/made-up"), "title": "Mine", "text": [extra.text]}

    def refused(self, failure):
        yield {"url": self.start_urls[0] + "note", "text": str(failure.value)}


def test_an_ordinary_spider(crawl, web):
    web.routes |= {
        "/robots.txt": text("User-agent: *\nDisallow: /closed\nCrawl-delay: 0.02"),
        "/moved": redirect("/a"),
        "/form": page("Thanks"),
        "/extra": text("Awaited"),
    }
    crawl(web.url(), spider=Ordinary)
    pages = crawl.latest()
    assert crawl.stored() == {"/a", "/b", "/made-up", "/note"}
    assert (pages["/a"].title, pages["/a"].fields) == ("A", {"label": "via redirect"})
    assert (pages["/moved"].kind, pages["/moved"].target) == (Kind.REDIRECT, web.url("/a"))
    assert pages["/b"].fields == {"label": "lambda"}
    assert (crawl.text("/made-up"), crawl.text("/note")) == ("Awaited", "robots.txt disallows it")
    assert [hit.body for hit in web.hits if hit.method == "POST"] == [b"q=%C3%A9"]
    assert "/closed" not in web.paths()
    assert min(web.gaps()) >= 0.02


class Declared(Item):
    url = Field()
    title = Field()


@dataclass
class Plain:
    url: str
    title: str


@pytest.mark.parametrize("kind", [dict, Declared, Plain])
def test_a_crawl_spider_resumes_retries_and_crawls_again(crawl, web, kind):
    class Rules(CrawlSpider):
        name = "rules"
        rules = (Rule(LinkExtractor(), "parse_page", follow=True),)

        def parse_page(self, response):
            yield kind(url=response.url, title="Mine")

    answers = iter([Reply(status=500)])
    web.routes["/b"] = lambda hit: next(answers, page("B", "Last"))
    assert crawl(web.url(), spider=Rules, CLOSESPIDER_PAGECOUNT=1).waiting == 1
    assert crawl(web.url(), spider=Rules).resumed
    assert (web.paths().count("/a"), web.paths().count("/b")) == (1, 2)
    assert (crawl.latest()["/b"].title, crawl.text("/b").strip()) == ("Mine", "Last")
    crawl(web.url(), spider=Rules)
    assert web.paths().count("/a") == 2


def test_a_spider_that_fetches_nothing_fails(crawl):
    with pytest.raises(FirkinError, match="fetched nothing"):
        crawl(spider=Ordinary)


def test_one_url_in_place_of_a_list_is_one_link():
    item = ResolveUrls().process_item({"url": "http://a.test/", "links": "next"})
    assert [link.url for link in item["links"]] == ["http://a.test/next"]
