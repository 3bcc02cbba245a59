from scrapy.commands import parse

from firkin.bridge import Trial


class Command(Trial, parse.Command):
    pass
