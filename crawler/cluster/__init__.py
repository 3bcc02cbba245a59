"""One crawl shared through Redis. Nothing here is imported unless REDIS_URL is set."""
