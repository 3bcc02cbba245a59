"""Room for a crawl's connections."""

import resource

# A connection stays open for some seconds after its last answer, so a crawl of thousands of hosts
# passes the usual soft limit of 1,024. macOS may refuse more than this.
_WANTED = 10_240


def allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(_WANTED, hard)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
