"""bayesieve simulate."""

from typing import Annotated

from cyclopts import Parameter, validators

from bayesieve.cli.output import emit
from bayesieve.cli.select import Seed
from bayesieve.cli.terminal import say

Count = Annotated[int, Parameter(validator=validators.Number(gt=0))]


def simulate(scenario: str, /, *, seed: Seed = 0, rows: Count | None = None) -> None:
    """Write a scenario as CSV, with the outcome in column y. Its true columns go to standard error.

    Parameters
    ----------
    scenario
        Such as friedman, mixed or null. A wrong name lists them all.
    seed
        The same seed gives the same table.
    rows
        The number of rows, if not the scenario's own.
    """
    from bayesieve.studies.catalogue import simulate as draw

    data = draw(scenario, seed, rows)
    say(f"True columns: {', '.join(data.X.columns[list(data.truth)]) or 'none'}")
    emit(data.X.assign(y=data.y).to_csv(index=False, lineterminator="\n"))
