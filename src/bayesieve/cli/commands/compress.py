"""bayesieve compress."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from bayesieve.cli.cache import prepare_jax
from bayesieve.cli.files import check_free
from bayesieve.cli.options import Count, Flag, Names, Prior, Seed
from bayesieve.cli.output import emit
from bayesieve.cli.reading import Reading
from bayesieve.cli.terminal import progress_bar, say
from bayesieve.errors import SieveError


def compress(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Path,
    target: Names = (),
    hidden: str | None = None,
    filters: str = "",
    kernel: Count = 5,
    activation: Literal["relu", "silu"] = "relu",
    weights: Path | None = None,
    prior: Prior = "normal-jeffreys",
    rate: float | None = None,
    squeeze: float = 0.03,
    epochs: Count = 60,
    shift: int = 0,
    outcome: Literal["auto", "continuous", "binary", "multiclass"] = "auto",
    seed: Seed = 0,
    checkpoint: Path | None = None,
    format: Literal["table", "json"] = "table",
    overwrite: Flag = False,
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Train a network that prunes itself, and pack it into a small file.

    Args:
        file: A table; or an .npz with x_train and y_train, and perhaps x_test and y_test to test on.
        out: The file to write.
        target: For a table: the outcome's column. Repeat for several numeric targets.
        hidden: Widths of the dense hidden layers. 300,100 unless given.
        filters: The filters of each convolution before them, such as 20,50. Each is unpadded and pooled.
        kernel: The side of a filter.
        activation: Between layers.
        weights: A trained network to start from: .safetensors or .npz, laid out as by PyTorch.
        prior: The prior on gates.
        rate: Prune until the weights are at least so many times fewer. Otherwise only closed gates go.
        squeeze: The price of the weights' bits against the fit. More gives a smaller file and more errors.
        epochs: Passes over the rows.
        shift: Train on images that are moved by up to so many pixels, too.
        outcome: "auto" reads text, two values and the whole-number labels of images as classes.
        seed: The same seed gives the same file.
        checkpoint: Where to keep the training's progress for good; otherwise beside --out, until the end.
        format: How to print the rates and errors.
        overwrite: Replace --out if it exists.
    """
    prepare_jax()
    check_free([out], overwrite)
    if checkpoint and checkpoint.resolve() == out.resolve():
        raise SieveError("--checkpoint and --out must be different files.")
    widths, counts = None if hidden is None else _widths("--hidden", hidden), _widths("--filters", filters)
    X, y, kind, held_out = _examples(file, target, outcome, reading)

    from bayesieve.estimators import compressing

    progress_file = checkpoint or out.with_name(f"{out.name}.checkpoint")
    for path in (out, progress_file):
        path.parent.mkdir(parents=True, exist_ok=True)
    if progress_file.exists():
        say(f"Resuming from {progress_file}.")
    with progress_bar() as progress:
        model = compressing.compress(
            X,
            y,
            hidden=widths,
            filters=counts,
            kernel=kernel,
            activation=activation,
            weights=weights,
            prior=prior,
            rate=rate,
            squeeze=squeeze,
            epochs=epochs,
            shift=shift,
            outcome=kind,
            held_out=held_out,
            checkpoint=progress_file,
            random_state=seed,
            progress=progress,
        )
    check_free([out], overwrite)
    model.save(out)
    if checkpoint is None:
        progress_file.unlink()
    for note in model.report_["notes"]:
        say(note)
    emit(_described(model.report_ | {"file_bytes": out.stat().st_size}, format))


def _widths(option: str, text: str) -> tuple[int, ...]:
    parts = text.replace(",", " ").replace("-", " ").split()
    if not all(part.isdecimal() for part in parts):
        raise SieveError(f'{option} takes widths such as 300,100, not "{text}".')
    return tuple(map(int, parts))


def _examples(
    file: str, target: tuple[str, ...], outcome: str, reading: Reading
) -> tuple[Any, Any, str, Any]:
    from bayesieve.cli.outcome import read_task
    from bayesieve.io.formats.arrays import is_npz, read_labelled

    if not is_npz(file):
        task = read_task(file, reading, target, outcome, None, None)
        return task.X, task.y, task.outcome, None
    train, test = read_labelled(file)
    if train is None or train.y is None or (test and test.y is None):
        raise SieveError(
            f"{Path(file).name} needs x_train with y_train, or x with y; and y_test with any x_test."
        )
    return train.x, train.y, outcome, test


def _described(report: dict[str, Any], format: str) -> str:
    if format == "json":
        return json.dumps(report, indent=1) + "\n"
    units = ["-".join(map(str, report[f"units_{when}"])) for when in ("before", "kept")]
    bits = report["bits"]
    errors = {"as given": "error_given", "pruned": "error_pruned", "packed": "error_packed"}
    spec = ".4g" if report["error_kind"] == "RMSE" else ".2%"
    measured = ", ".join(f"{report[key]:{spec}} {label}" for label, key in errors.items() if key in report)
    return (
        f"Gates in each layer  {units[1]} of {units[0]}\n"
        f"Weights              {report['weights_kept']:,} of {report['weights_before']:,} kept, "
        f"{report['weights_not_zero']:,} not rounded to zero\n"
        f"Bits in each layer   {'-'.join(map(str, bits))}\n"
        f"The paper's rates    {report['rate_pruning']:,.1f} pruning, "
        f"{report['rate_fast_prediction']:,.1f} fast prediction, {report['rate_maximum']:,.1f} maximum\n"
        f"Packed weights       {report['packed_bytes']:,} bytes, {report['rate_true']:,.1f} times smaller "
        f"than float32; the file has {report['file_bytes']:,}\n"
        f"Held-out error       {measured} ({report['error_kind']}, {report['held_out_rows']:,} rows)\n"
    )
