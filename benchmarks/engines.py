"""Both search engines behind one call: a query in, and ten URLs with titles out."""

import re
from collections.abc import Callable
from pathlib import Path

import tantivy

import firkin

Search = Callable[[str], list[tuple[object, ...]]]


def open_firkin(data: Path, snippets: bool = False) -> Search:
    index = firkin.open(data)

    def search(query: str) -> list[tuple[object, ...]]:
        hits = index.search(query, limit=10, snippets=snippets).hits
        if not snippets:
            return [(hit.url, hit.title) for hit in hits]
        return [(hit.url, hit.title, hit.snippet, hit.highlights) for hit in hits]

    return search


def open_tantivy(
    folder: Path,
    snippets: bool = False,
    title_boost: float = 1,
    limit: int = 10,
    count: bool = False,
) -> Search:
    index = tantivy.Index.open(str(folder))
    searcher, schema, boosts = index.searcher(), index.schema, {"title": title_boost}

    def search(text: str) -> list[tuple[object, ...]]:
        query = index.parse_query(text, ["title", "body"], boosts if title_boost != 1 else {})
        pages = [searcher.doc(hit) for _, hit in searcher.search(query, limit, count).hits]
        if not snippets:
            return [(page.get_first("url"), page.get_first("title")) for page in pages]
        cut = tantivy.SnippetGenerator.create(searcher, query, schema, "body").snippet_from_doc
        return [
            (page.get_first("url"), page.get_first("title"), part.fragment(), part.highlighted())
            for page, part in zip(pages, map(cut, pages), strict=True)
        ]

    return search


def as_words(query: str) -> str:
    """For tantivy, whose parser takes `Vec::new` for a field and `os.path` for a phrase."""
    words = " ".join(re.findall(r"[^\W_]+", query.lower()))
    return f'"{words}"' if query.startswith('"') else words
