"""Other selectors, as study methods. Each imports its package when it runs; none is a dependency."""

import contextlib
import io
import warnings
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from bayesieve.network.priors.normal_jeffreys import K1, K2, K3
from bayesieve.stats.multiplicity import q_values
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


def ipss(data, seed, levels):
    """Integrated path stability selection, with boosted trees."""
    from ipss import ipss

    np.random.seed(seed)  # noqa: NPY002 (it draws from the global generator)
    with _quiet():
        found = ipss(data.X.to_numpy(), data.y.to_numpy(float), selector="gb")["q_values"]
    adjusted = np.array([found[column] for column in range(data.X.shape[1])])
    return [Answer.of_mask(adjusted <= level, level) for level in levels]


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


def original_in_pytorch(data, seed, levels):
    """The original recipe, written plainly in PyTorch, to time the engine against."""
    import torch

    torch.manual_seed(seed)
    rows = int(0.8 * len(data.y))
    X, y = (torch.tensor(part.to_numpy(np.float32)[:rows]) for part in (data.X, data.y))
    layers = [
        [
            part.requires_grad_()
            for part in (
                torch.randn(inputs, outputs) / inputs**0.5,
                torch.full((inputs, outputs), -9.0),
                torch.zeros(outputs),
                torch.ones(inputs),
                torch.full((inputs,), -9.0),
            )
        ]
        for inputs, outputs in pairwise([X.shape[1], 20, 30, 1])
    ]
    adam = torch.optim.Adam([part for layer in layers for part in layer], 0.001)
    for batch in (batch for _ in range(50) for batch in torch.randperm(rows).split(100)):
        units, kl = X[batch], 0
        for depth, (mean, log_variance, bias, gate, gate_log_variance) in enumerate(layers):
            variance = log_variance.exp() if depth else log_variance.exp().clamp(max=0.04)
            units = units.relu() if depth else units
            units = units * (gate + (gate_log_variance / 2).exp() * torch.randn_like(units))
            spread = (units**2 @ variance + 1e-12).sqrt()
            units = units @ mean + bias + spread * torch.randn_like(spread)
            log_alpha = gate_log_variance - (gate**2 + 1e-8).log()
            kl += (torch.nn.functional.softplus(-log_alpha) / 2 - K1 * (K2 + K3 * log_alpha).sigmoid()).sum()
            kl += (variance + mean**2 - variance.log() - 1).sum() / 2
        adam.zero_grad()
        (((units[:, 0] - y[batch]) ** 2).mean() + kl).backward()
        adam.step()
    return _at_every_level((layers[0][4] - (layers[0][3] ** 2).log() < -2.8).numpy(), levels)


# Name: (package, method).
PEERS = {
    "DART": ("bartz", dart),
    "IPSS": ("ipss", ipss),
    "knockoffs": ("knockpy", knockoffs),
    "hidimstat": ("hidimstat", hidimstat),
    "Boruta": ("boruta", boruta),
    "LassoNet": ("lassonet", lassonet),
}


def installed(name):
    return find_spec(PEERS[name][0]) is not None
