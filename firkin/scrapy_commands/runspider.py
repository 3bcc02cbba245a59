from scrapy.commands import runspider

from firkin.bridge import SpiderCommand


class Command(SpiderCommand, runspider.Command):
    pass
