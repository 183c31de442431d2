"""What every sieve is: a scikit-learn selector that also predicts."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.encoding.roles import Roles
from bayesieve.families.base import Likelihood
from bayesieve.fitting.sample import training_sample
from bayesieve.fitting.settings import check_settings, seeded
from bayesieve.io.frames import (
    as_table,
    header_of,
    is_frame,
    matched_by_name,
    names_read,
    with_parsed_columns,
)
from bayesieve.io.limits import check_size
from bayesieve.io.table import Table
from bayesieve.network.recipe import Recipe
from bayesieve.summaries.effects import PartialDependence
from bayesieve.summaries.plots import HeldOut
from bayesieve.summaries.results import Results

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit

Unexplained = Callable[[Floats], Floats]  # the spread that a regression leaves of each of some targets


class Sieve(SelectorMixin, BaseEstimator):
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
    columns_used_ : the columns that they read, which are all that prediction needs.
    """

    _STATE: ClassVar[tuple[str, ...]]  # what this kind of sieve saves, beside what all do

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
        self.prior = prior
        self.gates = gates
        self.hidden = hidden
        self.steps = steps
        self.members = members
        self.learning_rate = learning_rate
        self.exact_bound = exact_bound
        self.random_state = random_state
        self.progress = progress

    @abstractmethod
    def _read_outcome(self, y: Any, rows: int) -> pd.DataFrame:
        """The outcome, a row for each of X's."""

    @abstractmethod
    def _encode_outcome(self, outcome: pd.DataFrame, unexplained: Unexplained) -> tuple[Floats, Likelihood]:
        """The target as the likelihood takes it, and that likelihood. Refuses what cannot be fitted."""

    @abstractmethod
    def _expected(self, outputs: Floats) -> Floats:
        """The predictions, in the user's units, that a member's outputs stand for, (outputs, rows)."""

    @abstractmethod
    def _calibrate(self, fit: "Fit", outcome: pd.DataFrame) -> tuple[list[str], HeldOut]:
        """Learn what prediction needs from the held-out outputs. Names the predictions, and judges them."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, cluster: Any = None) -> Self:
        """Train the ensemble and test every column.

        `sample_weight` is a frequency. `cluster` says whose each row is: labels, or a column of X.
        """
        from bayesieve.fitting.steps import Fitting  # loads JAX, which prediction does without

        settings = self.get_params(deep=False)
        check_settings(settings)
        self._results: Results | None = None
        table = as_table(X)
        check_size(*table.shape, on_disk=table.on_disk)
        validate_data(self, header_of(X, table), skip_check_array=True)
        roles = Roles.of(
            table.names, self.groups, self.curves, self.keep, None if np.ndim(cluster) else cluster
        )
        if roles.cluster:
            cluster = table.frame(roles.cluster).squeeze(axis=1)
        table = with_parsed_columns(table, except_for=roles.cluster)
        rng, outcome = seeded(self.random_state), self._read_outcome(y, len(table))
        sample = training_sample(table, outcome, sample_weight, cluster, self.members, rng)
        self.notes_ = sample.notes

        fitting = Fitting.start(sample, roles, is_frame(X), settings, rng)
        self._encoder = fitting.encoder
        target, self._likelihood = self._encode_outcome(sample.outcome, fitting.unexplained)
        fit = fitting.run(target, self._likelihood)
        self.networks_, first = fit.networks, fit.outcome_model
        outputs, held_out = self._calibrate(fit, sample.outcome.iloc[fitting.order[: first.problem.rows]])
        inputs = [first.problem.values[member.network.features] for member in first.ensemble.members]
        self._results = fitting.results(
            fit, PartialDependence(self.networks_, inputs, self._expected), outputs, held_out
        )
        return self

    @property
    def results_(self) -> pd.DataFrame:
        return self.select()

    @property
    def interactions_(self) -> pd.DataFrame:
        return self._fitted().pairs(self.rule, self.fdr)

    @property
    def stretches_(self) -> pd.DataFrame:
        return self._fitted().curve_stretches(self.rule, self.fdr)

    @property
    def columns_used_(self) -> list[str]:
        names = self._fitted().names
        return names_read(self._encoder, names, self._features_used())

    def select(self, fdr: float | None = None, rule: str | None = None) -> pd.DataFrame:
        """The results at another level or under another rule, without refitting or changing the sieve."""
        return self._fitted().columns(self.rule if rule is None else rule, self.fdr if fdr is None else fdr)

    def transform(self, X: Any) -> Any:
        """The selected columns of X. There may be none."""
        support = np.flatnonzero(self.get_support())
        if isinstance(X, Table):
            validate_data(self, header_of(X, X), reset=False, skip_check_array=True)
            return X.frame(support.tolist())
        if not is_frame(X):
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=False, skip_check_array=True)
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, support]
        return X[:, support if sparse.issparse(X) else support.tolist()]

    def save(self, path: str | Path) -> None:
        """Write the results, the networks and their columns' encoding to a file for `bayesieve.load`."""
        from bayesieve.estimators.saving import save

        save(self, path)

    def to_onnx(self, path: str | Path) -> None:
        """Write the predictor as an ONNX model. Needs the extra `onnx`."""
        from bayesieve.estimators.exporting import to_onnx

        to_onnx(self, path)

    def _fitted(self) -> Results:
        check_is_fitted(self)
        assert self._results is not None
        return self._results

    def _get_support_mask(self) -> Mask:
        return self.results_["selected"].to_numpy(copy=True)

    def _features_used(self) -> Indices:
        return np.unique(np.concatenate([network.features for network in self.networks_]))

    def _member_outputs(self, X: Any) -> Floats:
        """(members, outputs, rows)."""
        names, table = self._fitted().names, as_table(X)
        if is_frame(X) and hasattr(self, "feature_names_in_"):
            table = matched_by_name(table, names, self.columns_used_)
        else:
            validate_data(self, header_of(X, table), reset=False, skip_check_array=True)
        needed = self._features_used()
        values = self._encoder.encode_some(table, needed)
        return np.array([net(values[np.searchsorted(needed, net.features)]) for net in self.networks_])

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted sieve shows its answer."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_inner()}

    def _repr_html_inner(self) -> str:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_inner()
        from bayesieve.summaries.display import as_html

        return as_html(self)

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_results", None) is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
