"""How Firkin's parts plug into Scrapy. There is seldom a reason to change these.

The guards are in the scheduler, the downloader and the *_BASE tables, so that setting
DOWNLOADER_MIDDLEWARES or SPIDER_MIDDLEWARES adds to them and removes none.
"""

BOT_NAME = "firkin"
SPIDER_MODULES = ["crawler.spiders"]
NEWSPIDER_MODULE = "crawler.spiders"
COMMANDS_MODULE = "firkin.scrapy_commands"

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
SCHEDULER = "crawler.scheduler.FrontierScheduler"
DOWNLOADER = "crawler.downloader.PoliteDownloader"
ITEM_PROCESSOR = "crawler.counts.CountedPipelines"
LOG_FORMATTER = "crawler.logformat.BriefFormatter"
# At INFO this logger lists the settings, passwords included.
LOG_LEVELS = {"scrapy.crawler": "WARNING"}
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
FEED_MODE = "append"

TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# Scrapy's cookie jar may download the public suffix list.
COOKIES_ENABLED = False
WARN_ON_GENERATOR_RETURN_VALUE = False

DOWNLOAD_HANDLERS_BASE: dict[str, str] = {}
DOWNLOAD_HANDLERS: dict[str, str | None] = {
    "http": "crawler.http.HttpHandler",
    "https": "crawler.http.HttpHandler",
    # With no reactor, Scrapy puts these two back into the table above.
    "ftp": None,
    "ftps": None,
}

DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": 50,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": 580,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": 700,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
}

SPIDER_MIDDLEWARES_BASE = {
    "crawler.middleware.VisitMiddleware": 10,
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50,
    "scrapy.spidermiddlewares.referer.RefererMiddleware": 700,
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": 800,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": 900,
    "scrapy.spidermiddlewares.stickymeta.StickyMetaParamsMiddleware": 1000,
}

EXTENSIONS_BASE = {
    "crawler.counts.Counts": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "crawler.progress.Progress": 0,
}
