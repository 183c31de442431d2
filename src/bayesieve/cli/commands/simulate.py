"""bayesieve simulate."""

from bayesieve.cli.options import Count, Seed
from bayesieve.cli.output import emit
from bayesieve.cli.terminal import say


def simulate(scenario: str, /, *, seed: Seed = 0, rows: Count | None = None) -> None:
    """Write a scenario as CSV, with the outcome in the last columns. Its true columns go to standard error.

    Args:
        scenario: Such as friedman, mixed or null. A wrong name lists them all.
        seed: The same seed gives the same table.
        rows: The number of rows, if not the scenario's own.
    """
    from bayesieve.studies.scenarios import simulate as draw

    data = draw(scenario, seed, rows)
    say(f"True columns: {', '.join(data.X.columns[list(data.truth)]) or 'none'}")
    emit(data.as_table().to_csv(index=False, lineterminator="\n"), "utf-8")
