"""All that prediction needs: an input's encoding, pruned networks, and the outcome's family."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.families.base import Family
from bayesieve.io.frames import as_table, is_frame, matched_by_name, with_expected_columns
from bayesieve.io.table import Table
from bayesieve.io.values.spelling import Expected, Spelling
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.ramps import RampPath


@dataclass(frozen=True)
class Columns:
    """The table that networks were trained on."""

    encoder: Encoder
    names: list[str]
    named: bool  # False for an array
    reading: Mapping[str, Any] = field(default_factory=dict)  # as the table had it

    @classmethod
    def of(cls, encoder: Encoder, table: Table, named: bool) -> "Columns":
        """Nothing is kept of how a column was written that the encoder does not read."""
        read, reading = {table.names[j] for part in encoder.parts for j in part.places}, dict(table.reading)
        if written := {name: how for name, how in reading.pop("written", {}).items() if name in read}:
            reading["written"] = written
        return cls(encoder, table.names, named, reading)

    @property
    def expected(self) -> dict[int, Expected]:
        """By each column's place."""
        written = self.reading.get("written", {})
        return {
            place: part.coder.expected._replace(**written.get(self.names[place], {}))
            for part in self.encoder.parts
            for place in part.places
        }

    def used(self, features: Indices) -> list[str]:
        return [self.names[place] for part in self.encoder.parts_of(features) for place in part.places]

    def features(self, X: Any, wanted: Indices) -> Floats:
        """Those features of new rows, (features, rows)."""
        table = as_table(X)
        if self.named and is_frame(X):
            table = matched_by_name(table, self.names, self.used(wanted))
        elif table.shape[1] != len(self.names):
            raise SieveError(f"X has {table.shape[1]} columns, and the model takes {len(self.names)}.")
        options = {name: self.reading.get(name) for name in ("day_first", "latest_year")}
        spelling = Spelling(missing=self.reading.get("missing", ()), **options)
        return self.encoder.encode_some(with_expected_columns(table, self.expected, spelling), wanted)


@dataclass(frozen=True)
class PrunedEnsemble:
    """Networks, and the path that adds to each one's outputs. Its inputs are the values of `features`."""

    networks: list[PrunedNetwork]
    path: RampPath | None = None

    @cached_property
    def features(self) -> Indices:
        """Those that it reads, sorted."""
        ramped = [self.path.sources] if self.path else []
        return np.unique(np.concatenate([*(network.features for network in self.networks), *ramped]))

    def __call__(self, values: Floats, features: Indices | None = None) -> list[Floats]:
        """Each member's outputs. The values may be those of more sorted `features`."""
        features = self.features if features is None else features
        outputs = [network(values[np.searchsorted(features, network.features)]) for network in self.networks]
        return list(map(add, outputs, self.path(values, features))) if self.path else outputs

    def moved_by(self, features: Indices) -> "PrunedEnsemble":
        """Without the terms that these features leave as they are, so only its differences mean anything."""
        return replace(self, path=self.path and self.path.reading(features))

    def renumbered(self, feature: Indices) -> "PrunedEnsemble":
        """The same, where feature j is called `feature[j]`."""
        networks = [replace(network, features=feature[network.features]) for network in self.networks]
        return PrunedEnsemble(networks, self.path and self.path.renumbered(feature))


@dataclass(frozen=True)
class Predictor:
    source: Columns | Pixels
    ensemble: PrunedEnsemble
    family: Family
    targets: list[str]

    @property
    def features(self) -> Indices:
        return self.ensemble.features

    def inputs(self, X: Any) -> Floats:
        """The values of `features` in new rows."""
        return self.source.features(X, self.features)

    def members(self, X: Any) -> list[Floats]:
        """Each member's outputs for new rows."""
        return self.ensemble(self.inputs(X))

    def columns(self, X: Any, **options: Any) -> dict[str, Any]:
        """What the command prints for new rows."""
        inputs = self.inputs(X)
        return self.family.columns(self.ensemble(inputs), self.targets, inputs=inputs, **options)
