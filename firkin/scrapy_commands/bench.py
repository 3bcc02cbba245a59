from scrapy.commands import bench

from firkin.bridge import Trial


class Command(Trial, bench.Command):
    pass
