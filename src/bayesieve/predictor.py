"""All that prediction needs: an input's encoding, pruned networks, and the outcome's family."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.families.base import Family
from bayesieve.io.frames import as_table, is_frame, matched_by_name
from bayesieve.network.pruned import PrunedNetwork


@dataclass(frozen=True)
class Columns:
    """The table that networks were trained on."""

    encoder: Encoder
    names: list[str]
    named: bool  # False for an array

    def used(self, features: Indices) -> list[str]:
        return [self.names[place] for part in self.encoder.parts_of(features) for place in part.places]

    def features(self, X: Any, wanted: Indices) -> Floats:
        """Those features of new rows, (features, rows)."""
        table = as_table(X)
        if self.named and is_frame(X):
            table = matched_by_name(table, self.names, self.used(wanted))
        elif table.shape[1] != len(self.names):
            raise SieveError(f"X has {table.shape[1]} columns, and the model takes {len(self.names)}.")
        return self.encoder.encode_some(table, wanted)


@dataclass(frozen=True)
class Predictor:
    source: Columns | Pixels
    networks: list[PrunedNetwork]
    family: Family
    targets: list[str]

    @property
    def features(self) -> Indices:
        """Those that any network reads."""
        return np.unique(np.concatenate([network.features for network in self.networks]))

    def outputs(self, values: Floats, features: Indices) -> list[Floats]:
        """Each network's, from the values of some sorted features."""
        return [network(values[np.searchsorted(features, network.features)]) for network in self.networks]

    def members(self, X: Any) -> list[Floats]:
        """Each network's outputs for new rows."""
        return self.outputs(self.source.features(X, self.features), self.features)
