"""Measure, and rewrite the tables of docs/benchmarks.md in place."""

import argparse
import re
import sys
from pathlib import Path

from bayesieve.cli.cache import prepare_jax

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
SEED = 40105  # no default was tuned on this seed's replicates
STORE = ROOT / "benchmarks" / "runs" / "replicates.sqlite"


def as_markdown(table):
    table = table.reset_index().astype(object).fillna("")
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "".join("| " + " | ".join("" if str(c) == "nan" else str(c) for c in row) + " |\n" for row in rows)


def replace_table(name, text):
    marks = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
    page, count = marks.subn(lambda match: match[1] + text + match[2], PAGE.read_text(encoding="utf-8"))
    if count != 1:
        sys.exit(f"{PAGE.name} has no place for the table {name}.")
    PAGE.write_text(page, encoding="utf-8")


def main():
    prepare_jax()
    import shared_data
    from sections import NEED_DATA, SECTIONS

    from bayesieve.studies import run_study, summarise

    by_name = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(by_name)}; all if none is given")
    parser.add_argument("--store", type=Path, default=STORE, help="where finished replicates are kept")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(by_name):
        parser.error(f"no such table: {', '.join(unknown)}")
    options.store.parent.mkdir(parents=True, exist_ok=True)

    def run(scenarios, methods, replicates, levels):
        settings = {"levels": levels, "seed": SEED, "store": options.store, "jobs": options.jobs}
        return summarise(run_study(scenarios, methods, replicates, **settings))

    for name in options.tables or by_name:
        if by_name[name] in NEED_DATA and not shared_data.FOLDER.is_dir():
            print(f"Skipped {name}: set BAYESIEVE_DATA to the folder of real tables.", file=sys.stderr)
            continue
        text = as_markdown(by_name[name](run))
        print(f"{name}\n{text}", flush=True)
        replace_table(name, text)


if __name__ == "__main__":
    main()
