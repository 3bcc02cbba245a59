"""Index extracted text with tantivy and print the seconds that took.

python tantivy_build.py TEXTS INDEX TOKENIZER [--stored]
"""

import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import tantivy

THREADS = 2
# By the name of the set-up. Stemming is the work that Firkin does; the default is faster.
TOKENIZERS = {"tantivy stemmed": "en_stem", "tantivy unstemmed": "default"}
_HEAP_BYTES = 512_000_000
_PRELOADED_BYTES = 1 << 30

Batch = list[tuple[str, str, str]]


def batches(texts: Path) -> Iterator[Batch]:
    for path in sorted(texts.iterdir()):
        yield msgspec.msgpack.decode(path.read_bytes(), type=Batch)


def build(texts: Path, folder: Path, tokenizer: str, stored: bool) -> float:
    pages: Iterable[Batch] = batches(texts)
    if sum(path.stat().st_size for path in texts.iterdir()) < _PRELOADED_BYTES:
        pages = list(pages)
    started = time.perf_counter()
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw", index_option="basic")
    schema.add_text_field("title", stored=True, tokenizer_name=tokenizer)
    schema.add_text_field("body", stored=stored, tokenizer_name=tokenizer)
    writer = tantivy.Index(schema.build(), str(folder)).writer(_HEAP_BYTES, THREADS)
    for batch in pages:
        for url, title, text in batch:
            document = tantivy.Document()
            document.add_text("url", url)
            document.add_text("title", title)
            document.add_text("body", text)
            writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    return time.perf_counter() - started


if __name__ == "__main__":
    print(build(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], "--stored" in sys.argv[4:]))
