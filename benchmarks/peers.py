"""Other selectors, as study methods. Each imports its package when it runs; none is a dependency."""

import contextlib
import io
import warnings
from importlib.util import find_spec

import numpy as np
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from bayesieve.selection.multiplicity import q_values
from bayesieve.studies import Answer


def _at_every_level(selected, levels):
    return [Answer.of_mask(np.asarray(selected), level) for level in levels]


@contextlib.contextmanager
def _quiet():
    with (
        warnings.catch_warnings(),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("ignore")
        yield


def dart(data, seed, levels):
    """Columns that over half of the posterior's draws use."""
    from bartz.BART import gbart

    y = data.y.to_numpy()
    settings = {"ntree": 50, "ndpost": 2500, "nskip": 2500, "sigest": float(y.std()), "printevery": None}
    fit = gbart(data.X.to_numpy(), y, sparse=True, seed=seed % 2**31, **settings)
    return _at_every_level((np.asarray(fit.varcount) > 0).mean(axis=0) > 0.5, levels)


def knockoffs(data, seed, levels):
    from knockpy import KnockoffFilter

    np.random.seed(seed)  # noqa: NPY002 (knockpy draws from the global generator)
    knockoff = KnockoffFilter(ksampler="gaussian", fstat="lasso")
    with _quiet():
        knockoff.forward(X=scale(data.X), y=data.y.to_numpy(), fdr=levels[0])
    return [Answer.of_mask(knockoff.make_selections(knockoff.W, level) > 0, level) for level in levels]


def hidimstat(data, seed, levels):
    from hidimstat import CFICV
    from lightgbm import LGBMRegressor

    model = LGBMRegressor(n_estimators=200, num_leaves=8, verbose=-1, n_jobs=1, random_state=0)
    folds = KFold(5, shuffle=True, random_state=seed)
    importance = CFICV(estimators=model, cv=folds, n_permutations=20, random_state=seed)
    with _quiet():
        importance.fit_importance(data.X.to_numpy(), data.y.to_numpy())
    adjusted = q_values(np.nan_to_num(importance.pvalues_, nan=1.0))
    return [Answer.of_mask(adjusted <= level, level) for level in levels]


def boruta(data, seed, levels):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestRegressor

    selector = BorutaPy(RandomForestRegressor(max_depth=5), n_estimators="auto", random_state=seed)
    return _at_every_level(selector.fit(data.X.to_numpy(), data.y.to_numpy()).support_, levels)


def lassonet(data, seed, levels):
    from lassonet import LassoNetRegressorCV

    with _quiet():
        fit = LassoNetRegressorCV(verbose=0, random_state=seed, torch_seed=seed).fit(
            scale(data.X), scale(data.y)
        )
    return _at_every_level(fit.best_selected_, levels)


# Name: (package, method).
PEERS = {
    "DART": ("bartz", dart),
    "knockoffs": ("knockpy", knockoffs),
    "hidimstat": ("hidimstat", hidimstat),
    "Boruta": ("boruta", boruta),
    "LassoNet": ("lassonet", lassonet),
}


def installed(name):
    return find_spec(PEERS[name][0]) is not None
