"""Bringing WARC files, JSON Lines and folders through the pipelines into the repository."""
