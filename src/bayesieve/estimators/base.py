"""What every sieve is: a scikit-learn selector that also predicts."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from bayesieve.arrays import Floats, Mask
from bayesieve.errors import SieveError
from bayesieve.estimators.model import Model
from bayesieve.families.base import Family
from bayesieve.fitting.sample import Sampling, training_sample
from bayesieve.fitting.settings import checked_settings, seeded
from bayesieve.io.frames import as_table, check_aligned, header_of, is_frame, unmasked
from bayesieve.io.limits import check_size
from bayesieve.io.names import find_column
from bayesieve.io.table import Table
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.recipe import Recipe
from bayesieve.storage.models import from_document, to_document
from bayesieve.summaries.display import as_html
from bayesieve.summaries.results import FittedSieve

SIEVES: dict[str, type["Sieve"]] = {}  # for each outcome's name, the first class that took it


class Sieve(Model, SelectorMixin, BaseEstimator):
    """Selects columns at a false discovery rate, and predicts from the pruned networks.

    Parameters
    ----------
    fdr : the false discovery rate of the rule "test".
    rule : "test", "gate" or "round-off". Only "test" promises an error rate.
    groups : names, each with columns that share one gate and one test: {"diet": ["fat", "sugar"]}.
    curves : names, each with the columns of a covariate measured along a grid: {"spectrum": "nm*"}.
    keep : columns that are always adjusted for, always selected and never tested.
    budget : select the best so many columns instead of testing.
    blocks : rows to a block of neighbours in time; None finds out, and 0 takes rows to be independent.
    gaps_as_value : columns in which an empty cell is a value, such as "has none", and not an unknown one.
    units : whether to look for a column that names sites or subjects, and allow for them.
    prior : "normal-jeffreys", "horseshoe", "lasso" or "spike-and-slab".
    gates : where gates sit: "both", "inputs" or "neurons".
    hidden : widths of the hidden layers; None adapts them to the data.
    steps : training steps; None adapts them to the data.
    members : networks in the ensemble, each with one fold held out.
    learning_rate : Adam's initial rate.
    exact_bound : train on the exact evidence bound, with every KL term at full weight.
    random_state : a seed.
    progress : called during `fit` with a stage's name and the share of it that is done.

    Attributes
    ----------
    results_ : a row for each column of X, under the current `rule` and `fdr`.
    interactions_ : pairs of selected columns, the most strongly interacting first.
    stretches_ : a row for each stretch of the curves that may matter.
    notes_ : sentences on what was set aside, dropped or noticed.
    networks_ : the pruned members.
    columns_used_ : the columns that they and their ramp path read: all that prediction needs.
    """

    family: ClassVar[type[Family]]  # all that a subclass must name
    _model: FittedSieve | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = "\n\n    ".join(filter(None, [cls.__doc__, Sieve.__doc__]))
        for outcome in cls.family.outcomes:
            SIEVES.setdefault(outcome, cls)

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        rule: str = "test",
        groups: Mapping[str, Any] | None = None,
        curves: Mapping[str, Any] | None = None,
        keep: Any = None,
        budget: int | None = None,
        blocks: int | None = None,
        gaps_as_value: Any = None,
        units: bool = True,
        prior: str = "normal-jeffreys",
        gates: str = "both",
        hidden: tuple[int, ...] | None = None,
        steps: int | None = None,
        members: int = 5,
        learning_rate: float = Recipe.learning_rate,
        exact_bound: bool = False,
        random_state: Any = None,
        progress: Callable[[str, float], None] | None = None,
    ) -> None:
        self.fdr = fdr
        self.rule = rule
        self.groups = groups
        self.curves = curves
        self.keep = keep
        self.budget = budget
        self.blocks = blocks
        self.gaps_as_value = gaps_as_value
        self.units = units
        self.prior = prior
        self.gates = gates
        self.hidden = hidden
        self.steps = steps
        self.members = members
        self.learning_rate = learning_rate
        self.exact_bound = exact_bound
        self.random_state = random_state
        self.progress = progress

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, cluster: Any = None, *, frequency: Any = None
    ) -> Self:
        """Train the ensemble and test every column.

        `sample_weight` holds sampling or class weights, and `frequency` the identical observations that each
        row stands for. `cluster` says whose each row is. Each is given as values, or as a column of X;
        several columns of clusters are combined.
        """
        return self._fit(X, y, Sampling(sample_weight, frequency, cluster))

    def _fit(self, X: Any, y: Any, sampling: Sampling, **extras: Any) -> Self:
        from bayesieve.fitting.steps import fit_sieve  # loads JAX, which prediction does without

        self._model = None
        settings = checked_settings(self._parameters())
        check_aligned(
            X,
            y=y,
            sample_weight=sampling.weight,
            frequency=sampling.frequency,
            cluster=sampling.cluster,
            **extras,
        )
        table, rng = as_table(X), seeded(self.random_state)
        check_size(*table.shape, on_disk=table.on_disk)
        validate_data(self, header_of(X, table), skip_check_array=True)
        outcome = self.family.read(y, len(table), **extras)
        sample = training_sample(table, outcome, sampling, settings, rng)
        self._model = fit_sieve(sample, self.family, is_frame(X), settings, rng)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected outcome, most probable class or log hazard ratio."""
        return self._fitted().family.predict(self._members(X))

    @property
    def results_(self) -> pd.DataFrame:
        return self.select()

    @property
    def interactions_(self) -> pd.DataFrame:
        return self._fitted().results.pairs(self.rule, self.fdr)

    @property
    def stretches_(self) -> pd.DataFrame:
        return self._fitted().results.curve_stretches(self.rule, self.fdr)

    @property
    def notes_(self) -> list[str]:
        return self._fitted().notes

    @property
    def networks_(self) -> list[PrunedNetwork]:
        return self._fitted().ensemble.networks

    def select(self, fdr: float | None = None, rule: str | None = None) -> pd.DataFrame:
        """The results at another level or under another rule, without refitting or changing the sieve."""
        results = self._fitted().results
        return results.columns(self.rule if rule is None else rule, self.fdr if fdr is None else fdr)

    def transform(self, X: Any) -> Any:
        """The selected columns of X. There may be none, unless a pipeline's next step needs some."""
        support, columns = np.flatnonzero(self.get_support()), self._fitted().columns
        if not len(support) and self._has_next_step():
            raise SieveError(
                f"No column was selected at fdr={self.fdr}, so the pipeline's next step has none."
            )
        if isinstance(X, Table):
            validate_data(self, header_of(X, X), reset=False, skip_check_array=True)
            return X.frame(support.tolist())
        if not is_frame(X):
            X = check_array(unmasked(X), accept_sparse="csr", dtype=None, ensure_all_finite=False)
        elif isinstance(X, pd.DataFrame) and columns.named and not any(isinstance(name, str) for name in X):
            names = list(map(str, X))  # numbers, which scikit-learn does not take for names
            return X.iloc[:, [names.index(find_column(names, columns.names[j], "X", False)) for j in support]]
        header = X[:0].to_pandas() if hasattr(X, "to_pandas") else X
        validate_data(self, header, reset=False, skip_check_array=True)
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, support]
        return X[:, support if sparse.issparse(X) else support.tolist()]

    def _has_next_step(self) -> bool:
        """A pipeline does not tell its steps so, and the next one's own error would not name the cause."""
        from sklearn.pipeline import Pipeline

        callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
        owner = next((c for c in callers if isinstance(c, BaseEstimator) and c is not self), None)
        return isinstance(owner, Pipeline) and owner.steps[-1][1] not in (self, None, "passthrough")

    def _fitted(self) -> FittedSieve:
        check_is_fitted(self)
        assert self._model is not None
        return self._model

    def _parameters(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def _get_support_mask(self) -> Mask:
        return self.results_["selected"].to_numpy(copy=True)

    def _members(self, X: Any) -> list[Floats]:
        """Each member's outputs for new rows."""
        return self._fitted().ensemble(self._inputs(X))

    def _inputs(self, X: Any) -> Floats:
        fitted, table = self._fitted(), as_table(X)
        if not (is_frame(X) and fitted.columns.named):
            validate_data(self, header_of(X, table), reset=False, skip_check_array=True)
            table = replace(table, names=fitted.columns.names)
        return fitted.predictor.inputs(table)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the fit as a file does, so no name in the code is part of it but the class's."""
        return dict(super().__getstate__(), _model=self._model and to_document(self._model, {}))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state, _model=state["_model"] and from_document(state["_model"]).model))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted sieve shows its answer."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_inner()}

    def _repr_html_inner(self) -> str:
        return as_html(self) if self._model else super()._repr_html_inner()

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
