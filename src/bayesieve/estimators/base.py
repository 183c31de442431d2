"""What every sieve does: encode, train, test, and act as a scikit-learn selector."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from bayesieve.arrays import Floats, Mask
from bayesieve.errors import SieveError
from bayesieve.estimators.effects import measure_effects
from bayesieve.estimators.inputs import as_frequencies, as_table, as_target, is_frame, with_parsed_columns
from bayesieve.estimators.results import Results
from bayesieve.estimators.settings import check_settings, make_recipe
from bayesieve.network.likelihoods import Bernoulli, Likelihood
from bayesieve.network.recipe import Recipe
from bayesieve.selection.background import Background
from bayesieve.selection.ensemble import Problem, assign_folds
from bayesieve.selection.evidence import weigh_columns
from bayesieve.selection.giveaways import giveaways
from bayesieve.selection.rules import Votes
from bayesieve.selection.terms import Dictionary
from bayesieve.selection.working_set import fit_ensemble
from bayesieve.tables.copies import original_rows
from bayesieve.tables.encoder import Encoder
from bayesieve.tables.limits import check_size

FEWEST_ROWS = 10

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


class Sieve(SelectorMixin, BaseEstimator):
    """Selects columns at a false discovery rate, and predicts from the pruned networks.

    Parameters
    ----------
    fdr : the false discovery rate of the rule "test".
    rule : "test", "gate" or "round-off". Only "test" promises an error rate.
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
    notes_ : sentences on what was set aside, dropped or noticed.
    networks_ : the pruned members.
    """

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        rule: str = "test",
        prior: str = "normal-jeffreys",
        gates: str = "both",
        hidden: tuple[int, ...] | None = None,
        steps: int | None = None,
        members: int = 5,
        learning_rate: float = Recipe.learning_rate,
        exact_bound: bool = False,
        random_state: Any = None,
        progress: Progress | None = None,
    ) -> None:
        self.fdr = fdr
        self.rule = rule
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
    def _check_target(self, y: pd.Series) -> None:
        """Refuse a target that cannot be fitted."""

    @abstractmethod
    def _encode_target(self, y: pd.Series, dictionary: Dictionary) -> tuple[Floats, Likelihood]:
        """The target as the network sees it, (outputs, rows), and its likelihood."""

    @abstractmethod
    def _expected(self, outputs: Floats) -> Floats:
        """The prediction, in the user's units, that a member's outputs stand for."""

    def _calibrate(self, background: Background) -> None:
        """Learn what prediction needs from the held-out outputs."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the ensemble and test every column. `sample_weight` is a frequency."""
        settings = self.get_params(deep=False)
        check_settings(settings)
        vars(self).pop("_results", None)
        rng = self._generator()
        report = self.progress or (lambda stage, share: None)
        report("Encoding", 0.0)
        table, target = self._training_rows(X, y, sample_weight, rng)
        names = [str(name) for name in table.columns]

        values = self._encoder.encode(table)
        dictionary = Dictionary.of(values)
        encoded_target, self._likelihood = self._encode_target(target, dictionary)
        problem = self._problem(table, values, encoded_target)
        recipe = make_recipe(settings, problem.rows, len(problem.target))
        fold = assign_folds(problem.target, self.members, rng)
        ensemble = fit_ensemble(
            problem, dictionary, fold, recipe, rng, lambda share: report("Training", share)
        )
        self.networks_ = [member.network for member in ensemble.members]

        background = Background.of(problem, dictionary, ensemble)
        findings = weigh_columns(background, rng, lambda share: report("Testing", share))
        self._calibrate(background)
        if leaks := giveaways(background, isinstance(self._likelihood, Bernoulli)):
            listed = " and ".join(f'"{names[self._encoder.positions[column]]}"' for column in leaks)
            self.notes_.append(
                f"The target follows exactly from {listed}, which hides every other column. "
                "Drop any that is only the target in another form."
            )
        votes = Votes.of(ensemble.members, problem.column, problem.columns, self.gates != "neurons")
        effects = np.full((3, problem.columns), np.nan)
        if len(problem.target) == 1:
            effects = measure_effects(self._encoder, self.networks_, values, self._expected)
        self._results = Results(names, self._encoder.positions, findings, votes, effects)
        return self

    @property
    def results_(self) -> pd.DataFrame:
        return self.select()

    def select(self, fdr: float | None = None, rule: str | None = None) -> pd.DataFrame:
        """The results at another level or under another rule, without refitting or changing the sieve."""
        check_is_fitted(self)
        return self._results.table(self.rule if rule is None else rule, self.fdr if fdr is None else fdr)

    def transform(self, X: Any) -> Any:
        """The selected columns of X. There may be none."""
        support = np.flatnonzero(self.get_support())
        if not is_frame(X):
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=False, skip_check_array=True)
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, support]
        return X[:, support if sparse.issparse(X) else support.tolist()]

    def _get_support_mask(self) -> Mask:
        return self.results_["selected"].to_numpy(copy=True)

    def _member_outputs(self, X: Any) -> Floats:
        """(members, outputs, rows)."""
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, X if is_frame(X) else table.to_numpy(), reset=False, skip_check_array=True)
        needed = np.unique(np.concatenate([network.features for network in self.networks_]))
        values = self._encoder.encode_some(table, needed)
        return np.array([net(values[np.searchsorted(needed, net.features)]) for net in self.networks_])

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _training_rows(
        self, X: Any, y: Any, sample_weight: Any, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Drop copied rows, repeat weighted ones, and fit the encoder."""
        table = as_table(X)
        check_size(*table.shape)
        validate_data(self, X if is_frame(X) else table.to_numpy(), skip_check_array=True)
        table = with_parsed_columns(table)
        target = as_target(y, len(table))
        frequency = as_frequencies(sample_weight, len(table), rng)
        self.notes_: list[str] = []
        if len(table) >= FEWEST_ROWS:
            original = original_rows([target, *(column for _, column in table.items())])
            if not original.all():
                self.notes_.append(f"Dropped {np.sum(~original):,} rows that are copies of others.")
            frequency = frequency * original
        if frequency.sum() < max(FEWEST_ROWS, self.members):
            raise SieveError(
                f"Too few rows: {frequency.sum()} sample(s) left, and at least "
                f"{max(FEWEST_ROWS, self.members)} are needed. {' '.join(self.notes_)}".strip()
            )
        check_size(int(frequency.sum()), table.shape[1])
        if (frequency != 1).any():
            rows = np.repeat(np.arange(len(table)), frequency)
            table, target = table.iloc[rows], target.iloc[rows]
        self._check_target(target)

        self._encoder = Encoder.fit(table, is_frame(X))
        for reason in dict.fromkeys(self._encoder.set_aside.values()):
            aside = [f'"{table.columns[j]}"' for j, why in self._encoder.set_aside.items() if why == reason]
            more = f" and {len(aside) - 10:,} more" if len(aside) > 10 else ""
            self.notes_.append(f"Set aside ({reason}): {', '.join(aside[:10])}{more}.")
        if not self._encoder.coders:
            raise SieveError(f"No column is left to select from. {' '.join(self.notes_)}".strip())
        return table, target

    def _problem(self, table: pd.DataFrame, values: Floats, target: Floats) -> Problem:
        encoder = self._encoder
        empty = table.isna().to_numpy()
        missing = {index: empty[:, j] for index, j in enumerate(encoder.positions) if empty[:, j].any()}
        gaps = {
            index: encoder.features_of(index).stop - 1
            for index in missing
            if encoder.coders[index].marks_gaps
        }
        return Problem(values, encoder.column, len(encoder.coders), target, self._likelihood, missing, gaps)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_results")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
