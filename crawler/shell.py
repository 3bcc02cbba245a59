"""The downloader of `scrapy shell`, where a URL that the owner types counts as a seed."""

from scrapy import Request, Spider
from scrapy.http import Response
from twisted.internet.defer import Deferred

from crawler.downloader import PoliteDownloader


class ShellDownloader(PoliteDownloader):
    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        if "redirect_urls" not in request.meta:
            self.name_seed(request.url)
        return super().fetch(request, spider)
