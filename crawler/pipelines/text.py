from typing import Any

from crawler.pipelines.fields import Fields


class ExtractText:
    """Adds the page's `title` and plain `text`, and what it says about itself."""

    def process_item(self, item: Any) -> Any:
        fields = Fields(item)
        if fields.visit and (document := fields.document):
            fields.fill("title", document.title)
            fields.fill("text", fields.visit.text)
            for name in "description", "keywords", "authors", "language", "date":
                fields.fill(name, getattr(document, name))
        return item
