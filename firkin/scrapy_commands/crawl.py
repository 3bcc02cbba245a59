from scrapy.commands import crawl

from firkin.bridge import SpiderCommand


class Command(SpiderCommand, crawl.Command):
    pass
