"""Turns the repository into an index: hit lists, barrels, links and PageRank."""
