"""List the visitors' votes, turn them into boosts, or export them for `firkin eval`."""

import argparse
from pathlib import Path

from firkin.config import Config
from firkin.terminal import Style, say, show, show_json, styled
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print a list")
    add("--boost", action="store_true", help="boost each page by its votes at the next index")
    add("--unboost", action="store_true", help="remove those boosts")
    add("--export", type=Path, metavar="DIR", help="write queries.tsv and qrels.txt there")
    parser.add_argument("--force", action="store_true", help="replace those files if they exist")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.exports.output import Output
    from firkin.owner import votes
    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])
    tallies = votes.tallies(folder)
    if options.boost or options.unboost:
        votes.save_boosts(folder, votes.earned_boosts(tallies) if options.boost else {})
        say(f"Pages with a boost from votes: {len(votes.boosts(folder)):,}. Run `firkin index`.")
    elif options.export:
        files = votes.judgments(tallies)
        if not all(files.values()):
            raise FirkinError("There is nothing to export: no result has a majority of votes yet.")
        options.export.mkdir(parents=True, exist_ok=True)
        outputs = {Output(options.export / name, options.force): files[name] for name in files}
        for output, text in outputs.items():
            with output.open() as file:
                file.write(text.encode())
        say(f"Now run: firkin eval {' '.join(str(output.path) for output in outputs)}")
    elif options.json:
        show_json(tallies)
    else:
        for tally in tallies:
            url = styled(tally.url, Style.LINK)
            show(f"{tally.yes:>5} yes {tally.no:>5} no  {styled(tally.query)}  {url}")
        if not tallies:
            say("No votes yet. The search page asks for them if SERVE_VOTES is on.")
