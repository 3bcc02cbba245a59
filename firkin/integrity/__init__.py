"""Finding damage in a data folder, and mending it."""
