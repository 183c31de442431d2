"""bayesieve predict."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesieve.cli.options import Flag, Level, Names
from bayesieve.cli.output import Format, write
from bayesieve.cli.reading import Reading
from bayesieve.errors import SieveError


def predict(
    model: Path,
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    interval: Level | None = None,
    time: Annotated[tuple[float, ...], Parameter(negative="", show_default=False)] = (),
    carry: Names = (),
    allow_unseen: Flag = False,
    format: Format = "csv",
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Predict each row of a file with a saved model.

    Args:
        model: A file from select --out, compress or save.
        file: A table with the columns that the model uses, in any order; or an .npz of arrays.
        interval: For numeric targets: add an interval with this coverage, such as 0.9.
        time: For survival: add the chance of no event by this time. Repeat for more.
        carry: A column to copy to the output, such as an identifier. Repeat for more.
        allow_unseen: Go on although a column has none of the levels that the model knows.
        format: How to print the predictions.
    """
    import pandas as pd

    from bayesieve.cli.new_rows import read_new_rows
    from bayesieve.estimators.loading import load

    predictor = load(model)._fitted().predictor
    options = {name: given for name, given in (("interval", interval), ("time", time)) if given}
    for name in options.keys() - predictor.family.options:
        outcome = "continuous" if name == "interval" else "survival"
        raise SieveError(f"--{name} is for a model that select fitted to a {outcome} target.")
    X, extras, carried = read_new_rows(predictor.source, file, reading, carry, allow_unseen)
    table = pd.DataFrame(predictor.columns(X, **options, **extras))
    for place, (name, column) in enumerate(carried.items()):
        table.insert(place, name if name not in table else f"{name} (carried)", column)
    write(table, format, verbatim=len(carried))
