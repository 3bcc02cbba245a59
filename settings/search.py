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
