"""Search by meaning. Imported only for an index that was built with MEANING_ENABLED."""
