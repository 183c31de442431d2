"""A saved model, without JAX."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.compression.model import Compressed
from bayesieve.estimators.compressed import CompressedNetwork
from bayesieve.estimators.sieves import sieve_for
from bayesieve.families.continuous import Continuous
from bayesieve.predictor import Columns
from bayesieve.storage import container
from bayesieve.storage.models import from_document


def load(path: str | Path) -> Any:
    """The sieve or compressed network that `save` wrote."""
    # It is used once, so that a file whose parts do not fit together fails here.
    with container.reading(path) as document, np.errstate(all="ignore"):
        fitted, parameters = from_document(document)
        predictor, source = fitted.predictor, fitted.predictor.source
        if isinstance(source, Columns):
            inputs = predictor.inputs(pd.DataFrame(np.nan, [0], source.names))
            members = predictor.ensemble(inputs)
            if isinstance(predictor.family, Continuous) and predictor.family.spreads:
                predictor.family.interval(members, inputs, 0.5)
        elif predictor.features[-1] < np.prod(source.planes, dtype=float):
            members = [network.biases[-1][:, None] for network in predictor.ensemble.networks]
        else:
            raise ValueError("its network does not fit its images")
        predictor.family.columns(members, predictor.targets)
        if isinstance(fitted, Compressed):
            return CompressedNetwork.of(fitted)
        sieve = sieve_for(fitted.family.outcomes[0])(**parameters)
        sieve._model, sieve.n_features_in_ = fitted, len(fitted.columns.names)
        if fitted.columns.named:
            sieve.feature_names_in_ = np.array(fitted.columns.names, object)
        _ = sieve.results_, sieve.interactions_, sieve.stretches_
        return sieve
