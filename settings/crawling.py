"""What to crawl and how gently. docs/crawling.md explains each setting."""

from typing import Annotated, Literal

from msgspec import Meta

# Who is asking. USER_AGENT's first word is the name that robots.txt addresses.
USER_AGENT = "Firkin/0.1"
CONTACT_URL = ""

SEEDS_FILE = ""  # more seeds, one URL on each line

# How far links are followed. None means "folder", or whatever a remembered seed had.
SCOPE: Literal["folder", "host", "domain", "web"] | None = None
ALLOW_URLS: list[str] = []  # regular expressions; if there are any, a URL must match one
DENY_URLS: list[str] = []
SITEMAPS_ENABLED = True
SITEMAP_URLS: list[str] = []  # besides those in robots.txt, or else /sitemap.xml
MAX_PAGES_PER_HOST: Annotated[int, Meta(ge=0)] = 0  # in each crawl; 0 is no limit
DETECT_TRAPS = True  # leave calendars and other endless series

# Crawling again.
FAST = False  # only what is likely new or changed
CONDITIONAL_REQUESTS = True
CONFIRM_REMOVALS = False  # let most of a site vanish at once

WORKERS: Annotated[int, Meta(ge=1, le=64)] = 1  # processes

# Several machines. docs/cluster.md explains these.
REDIS_URL = ""  # such as redis://:PASSWORD@HOST:6379/0
REDIS_START_URLS_KEY = "%(name)s:start_urls"
WORKER_TIMEOUT: Annotated[float, Meta(ge=1, le=3600)] = 15.0  # of silence, to count as dead

# Politeness. A server is an IP address.
ROBOTSTXT_OBEY = True
SERVER_DELAY: Annotated[float, Meta(ge=0)] = 0.25
SERVER_CONCURRENCY: Annotated[int, Meta(ge=1)] = 2
OWN_SERVERS: list[str] = ["127.0.0.0/8", "::1"]  # exempt from the two settings above
CONCURRENT_REQUESTS_PER_DOMAIN: Annotated[int, Meta(ge=1)] = 8  # for each of OWN_SERVERS
CONCURRENT_REQUESTS: Annotated[int, Meta(ge=1)] = 64
MAX_CRAWL_DELAY: Annotated[float, Meta(ge=0)] = 300.0  # a site that asks for more is left out

# Access.
ALLOW_NETWORKS: list[str] = []  # private networks that may be reached though no seed names them
SITE_HEADERS: dict[str, dict[str, str]] = {}  # by origin, and sent to no other
CA_FILE = ""  # more certificate authorities, as PEM
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT: Annotated[float, Meta(gt=0)] = 60.0
DOWNLOAD_MAXSIZE: Annotated[int, Meta(ge=0)] = 32 << 20

# Reading pages, as CSS selectors.
CONTENT_SELECTOR = ""
IGNORE_SELECTOR = ""

# Processor seconds for one PDF, Office or Markdown file.
READ_TIMEOUT: Annotated[float, Meta(gt=0, le=1e6)] = 30.0

# What becomes of each page. Number yours between 30 and 1000.
ITEM_PIPELINES: dict[str, int | None] = {
    "crawler.pipelines.ExtractText": 10,
    "crawler.pipelines.ExtractAnchors": 20,
    "crawler.pipelines.ResolveUrls": 30,
    "crawler.pipelines.StorePage": 1000,
}

# For the BusinessProfiles pipeline: the country of phone numbers written without a "+".
PHONE_REGION = "US"

PROGRESS = True
LOG_LEVEL = "WARNING"
