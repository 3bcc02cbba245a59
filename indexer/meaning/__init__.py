"""Embeds pages, for search by meaning. Only `model` and `graph` need the `meaning` extra."""
