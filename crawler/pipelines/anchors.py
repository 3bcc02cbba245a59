from typing import Any

from crawler.pipelines.fields import Fields


class ExtractAnchors:
    """Adds `links`: for each link, its reference as written, its anchor text and its flags."""

    def process_item(self, item: Any) -> Any:
        fields = Fields(item)
        if fields.document:
            fields.fill("links", fields.document.links.copy())
        return item
