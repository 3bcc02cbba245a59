"""The repository: URLs in normal form, parsed pages, WARC segments and the crawl log."""
