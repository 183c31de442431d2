"""bayesieve export."""

from pathlib import Path

from bayesieve.cli.files import check_free
from bayesieve.cli.options import Flag
from bayesieve.errors import SieveError

SUFFIXES = (".onnx", ".gif", ".html")


def export(model: Path, out: Path, /, *, overwrite: Flag = False) -> None:
    """Write a saved model as ONNX, as an animation of its training, or as a report.

    Args:
        model: A file from select --out, compress or save.
        out: The file to write. Its name ends in .onnx, .gif or .html.
        overwrite: Replace that file if it exists.
    """
    suffix = out.suffix.lower()
    if suffix not in SUFFIXES:
        raise SieveError(f"The name {out.name} must end in {' or '.join(SUFFIXES)}.")
    check_free([out], overwrite)
    from bayesieve.estimators.base import Sieve
    from bayesieve.estimators.loading import load

    fitted = load(model)
    out.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".onnx":
        return fitted.to_onnx(out)
    if not isinstance(fitted, Sieve):
        raise SieveError(f"{model.name} is a compressed network, which can be written only as .onnx.")
    from bayesieve.report import animate_weights, write_report

    return (animate_weights if suffix == ".gif" else write_report)(fitted, out)
