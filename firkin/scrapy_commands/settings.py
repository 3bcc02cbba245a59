from scrapy.commands import settings

from firkin.bridge import Configured


class Command(Configured, settings.Command):
    pass
