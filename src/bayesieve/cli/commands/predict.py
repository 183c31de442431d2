"""bayesieve predict."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bayesieve.cli.options import Level, Names
from bayesieve.cli.output import Format, write
from bayesieve.cli.reading import Reading


def predict(
    model: Path,
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    interval: Level | None = None,
    time: Annotated[tuple[float, ...], Parameter(negative="", show_default=False)] = (),
    carry: Names = (),
    format: Format = "csv",
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Predict each row of a file with a saved model.

    Parameters
    ----------
    model
        A file from select --out, compress or save.
    file
        A table with the columns that the model uses, in any order; or an .npz of arrays.
    interval
        For numeric targets: add an interval with this coverage, such as 0.9.
    time
        For survival: add the chance of no event by this time. Repeat for more.
    carry
        A column to copy to the output, such as an identifier. Repeat for more.
    format
        How to print the predictions.
    """
    from bayesieve.cli.new_rows import read_new_rows
    from bayesieve.cli.predictions import predictions
    from bayesieve.estimators.saving import load_with_reading

    fitted, trained = load_with_reading(model)
    X, exposure, carried = read_new_rows(fitted, trained, file, reading, carry)
    table = predictions(fitted, X, exposure, interval, time)
    for place, (name, column) in enumerate(carried.items()):
        table.insert(place, name if name not in table else f"{name} (carried)", column)
    write(table, format)
