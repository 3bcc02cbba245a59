from scrapy.commands import fetch

from firkin.bridge import Trial


class Command(Trial, fetch.Command):
    pass
