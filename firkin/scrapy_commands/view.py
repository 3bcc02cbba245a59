from scrapy.commands import view

from firkin.bridge import Trial


class Command(Trial, view.Command):
    pass
