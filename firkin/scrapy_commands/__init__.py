"""Firkin's commands as Scrapy finds them: one module each, named after the command."""
