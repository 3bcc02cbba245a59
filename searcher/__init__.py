"""Answers queries from a published index."""
