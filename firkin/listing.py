"""Search results as text for the terminal."""

from firkin.terminal import Style, say, show, styled
from searcher.display import THIN_NOTE, count, section_url, snippet_parts
from searcher.results import Hit, Results


def show_results(results: Results, offset: int) -> None:
    for rank, hit in enumerate(results.hits, offset + 1):
        show(f"{rank:>2}. {styled(hit.title or hit.url, Style.TITLE)}")
        for line in _details(hit):
            show(f"    {line}")
        show()
    for name, counts in (results.facets or {}).items():
        if counts:
            show(styled("  ".join(f"{name}:{value} ({n:,})" for value, n in counts.items())))
    say(f"{count(results)} for {results.query!r}.")
    if results.relaxed:
        say("No page has the quoted words, so the quotes were ignored.")
    if results.suggestion:
        say(f"Did you mean: {results.suggestion}")


def _details(hit: Hit) -> list[str]:
    lines = [styled(section_url(hit), Style.LINK)]
    if hit.snippet:
        parts = snippet_parts(hit)
        lines.append(
            "".join(styled(s, Style.MATCH if match else Style.PLAIN) for s, match in parts)
        )
    if hit.thin:
        lines.append(styled(THIN_NOTE, Style.DIM))
    if hit.copies:
        lines.append(styled(f"{hit.copies:,} more like it: search for copies:{hit.url}", Style.DIM))
    if hit.explanation is not None:
        signals = " + ".join(f"{name} {part:.3f}" for name, part in hit.explanation.items())
        lines.append(styled(f"score {hit.score:.3f} = {signals}", Style.DIM))
    return lines
