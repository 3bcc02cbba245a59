"""An optional pipeline that feeds a Whoosh index, in the data folder's `whoosh`."""

import fcntl
import json
from tempfile import TemporaryFile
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
    """Items wait in a file, since Whoosh is slower than a crawl and allows only one writer."""

    def __init__(self, data_dir: str) -> None:
        self._folder = DataFolder.create(data_dir)
        self._waiting = TemporaryFile("w+", dir=self._folder.root)  # noqa: SIM115

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(crawler.settings["DATA_DIR"])
        # Later than `close_spider`: by then the repository has all that this run removed.
        crawler.signals.connect(pipeline.commit, signals.engine_stopped)
        return pipeline

    def process_item(self, item: Any) -> Any:
        fields = ItemAdapter(item)
        if fields.get("url"):
            document = {name: str(fields.get(name) or "") for name in SCHEMA.names()}
            print(json.dumps(document), file=self._waiting)
        return item

    def commit(self) -> None:
        path = self._folder.root / "whoosh"
        path.mkdir(mode=0o700, exist_ok=True)
        with self._waiting, (path / "turn").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)  # among a crawl's workers
            exists = index.exists_in(str(path))
            store = index.open_dir(str(path)) if exists else index.create_in(str(path), SCHEMA)
            writer = store.writer()
            self._waiting.seek(0)
            for line in self._waiting:
                writer.add_document(**json.loads(line))
            writer.commit(merge=False)  # which keeps documents in order of arrival
            self._prune(store)

    def _prune(self, store: Any) -> None:
        """Keep each URL's last version, unless the page has gone. Gone pages make no item."""
        unwanted = {p.url for p in current_pages(self._folder) if p.kind is not Kind.CONTENT}
        with store.reader() as reader:
            documents = [(number, stored["url"]) for number, stored in reader.iter_docs()]
        with store.writer() as writer:
            for number, url in reversed(documents):
                if url in unwanted:
                    writer.delete_document(number)
                unwanted.add(url)
