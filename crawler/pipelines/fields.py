"""An item's fields, whatever kind of item it is, together with the page that it stands for."""

from collections.abc import MutableMapping
from typing import Any

from itemadapter import ItemAdapter

from crawler.visit import current_visit


class Fields:
    """`visit` and `document` are set only if the item's `url` is that of the fetched page.

    A field that the item's class does not declare is kept with the visit, and is still stored.
    """

    def __init__(self, item: Any) -> None:
        self._item: MutableMapping[str, Any] = item if type(item) is dict else ItemAdapter(item)
        visit = current_visit.get()
        self.visit = visit if visit and visit.is_page(self._item.get("url")) else None
        self.document = self.visit.document if self.visit else None
        self._unheld = self.visit.unheld if self.visit else {}

    def get(self, name: str) -> Any:
        return self._item.get(name, self._unheld.get(name))

    def set(self, name: str, value: Any) -> None:
        try:
            self._item[name] = value
        except KeyError:
            self._unheld[name] = value

    def fill(self, name: str, value: Any) -> None:
        """Set a field, unless the spider already has."""
        if self.get(name) is None:
            self.set(name, value)

    def all(self) -> dict[str, Any]:
        return {**self._unheld, **self._item}
