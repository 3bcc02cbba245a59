"""Fetches pages politely and sends them through the pipelines into the repository."""
