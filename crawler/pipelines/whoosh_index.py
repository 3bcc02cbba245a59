"""An optional pipeline that feeds a Whoosh index, in the data folder's `whoosh`."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from whoosh import index
from whoosh.fields import ID, TEXT, Schema

from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import Kind

SCHEMA = Schema(url=ID(stored=True, unique=True), title=TEXT(stored=True), text=TEXT)


class WhooshIndex:
    def __init__(self, data_dir: str) -> None:
        self._data_dir = data_dir
        self._writer: Any = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(crawler.settings["DATA_DIR"])
        # Later than `close_spider`: by then the repository has all that this run removed.
        crawler.signals.connect(pipeline.commit, signals.engine_stopped)
        return pipeline

    def open_spider(self) -> None:
        self._folder = DataFolder.create(self._data_dir)
        path = self._folder.root / "whoosh"
        path.mkdir(mode=0o700, exist_ok=True)
        exists = index.exists_in(str(path))
        self._index = index.open_dir(str(path)) if exists else index.create_in(str(path), SCHEMA)
        self._writer = self._index.writer()

    def process_item(self, item: Any) -> Any:
        fields = ItemAdapter(item)
        if fields.get("url"):
            self._writer.add_document(**{n: str(fields.get(n) or "") for n in SCHEMA.names()})
        return item

    def commit(self) -> None:
        """Keep each URL's last version, unless the page has gone. Gone pages make no item."""
        if self._writer is None:
            return
        self._writer.commit(merge=False)  # which keeps documents in order of arrival
        unwanted = {p.url for p in current_pages(self._folder) if p.kind is not Kind.CONTENT}
        with self._index.reader() as reader:
            documents = [(number, stored["url"]) for number, stored in reader.iter_docs()]
        with self._index.writer() as writer:
            for number, url in reversed(documents):
                if url in unwanted:
                    writer.delete_document(number)
                unwanted.add(url)
