"""Where the data lives and how it is served.

The index and ranking settings listed in docs/settings.md may be set here as well. Their defaults
are the fields of `indexer.options.IndexOptions`.
"""

from typing import Annotated

from msgspec import Meta

# The repository, the frontier and the index.
DATA_DIR: Annotated[str, Meta(min_length=1)] = "data"

# "0.0.0.0" opens the search page to other machines. Port 0 takes any free port.
SERVE_HOST: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
SERVE_PORT: Annotated[int, Meta(ge=0, le=65535)] = 8998

# Host names to answer to besides localhost, such as that of a reverse proxy.
SERVE_ALLOWED_HOSTS: list[str] = []

SERVE_TITLE = "Firkin"

# Let anyone search an index that holds pages fetched with credentials or read from disk.
SERVE_PUBLISH_PRIVATE = False

# The address that visitors use, if a reverse proxy changes the path or the Host header.
SERVE_URL = ""

# Sites that may embed the search box or call the API from a page: "https://docs.example.org".
SERVE_EMBED_ORIGINS: list[str] = []

# Requests a second from one client. 0 is no limit.
SERVE_RATE_LIMIT: Annotated[float, Meta(ge=0)] = 20.0
# These have no limit, since each may be a reverse proxy, and their X-Forwarded-For is believed.
SERVE_TRUSTED_NETWORKS: list[str] = [
    "127.0.0.0/8",
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "::1",
    "fc00::/7",
]

SERVE_VOTES = False  # ask "Was this helpful?" under each result
SERVE_LOG_MISSES = True  # keep the queries that found nothing, for `firkin report`
