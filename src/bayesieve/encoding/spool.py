"""The features of a table that is on disk, kept on disk too."""

import tempfile
import weakref

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError

SMALLEST_SPOOL = 2**26  # cells: 256 MB


class Spool:
    """Stands in for a (features, rows) array of float32, in a private, temporary file."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)

    def __setitem__(self, features: slice, values: Floats) -> None:
        try:
            self._file.seek(4 * features.start * self.shape[1])
            self._file.write(np.ascontiguousarray(values, np.float32).data)
            self._file.flush()
        except OSError as error:
            raise SieveError(
                f"{4 * self.shape[0] * self.shape[1] / 2**30:,.1f} GB of scratch cannot be written to "
                f"{tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a folder with room."
            ) from None

    def __getitem__(self, where: tuple[Indices | slice, slice]) -> Floats:
        features, rows = np.arange(self.shape[0])[where[0]], range(self.shape[1])[where[1]]
        values = np.empty((len(features), len(rows)), np.float32)
        for feature, out in zip(features.tolist(), values, strict=True):
            self._file.seek(4 * (feature * self.shape[1] + rows.start))
            self._file.readinto(out.data)
        return values
