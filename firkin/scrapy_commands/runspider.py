from scrapy.commands import runspider

from firkin.bridge import Configured


class Command(Configured, runspider.Command):
    pass
