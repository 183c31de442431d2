"""The linear model that matches each kind of outcome, with Benjamini-Hochberg."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

from bayesieve.stats.multiplicity import q_values
from bayesieve.studies import Answer

CURVE_COMPONENTS = 5


def matching_linear_model(data, seed, levels):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        adjusted = q_values(np.asarray(_p_values(data)))
    units = [[j] for j in range(data.X.shape[1])]
    if data.curves:
        units = _ordinary(data) + list(data.curves.values())
    return [
        Answer([u for u, q in zip(units, adjusted, strict=True) if q <= level], level) for level in levels
    ]


def _p_values(data):
    if data.curves:
        return _functional(data)
    if data.outcome == "survival":
        return sm.PHReg(data.y["time"], data.X, data.y["event"].astype(int)).fit().pvalues
    design = sm.add_constant(data.X.to_numpy())
    if data.outcome == "count":
        return (
            sm.NegativeBinomial(data.y.to_numpy(), design, exposure=data.exposure)
            .fit(disp=0, maxiter=200)
            .pvalues[1:-1]
        )
    if isinstance(data.y, pd.DataFrame):
        return _hotelling(design, data.y.to_numpy())
    if data.cluster is not None:
        return _jackknife(design, data.y.to_numpy(), data.cluster)
    model = sm.OLS(data.y.to_numpy(), design)
    if sm.stats.durbin_watson(model.fit().resid) < 1.5:
        return _jackknife(design, data.y.to_numpy(), np.arange(len(design)) // 50)
    return model.fit().pvalues[1:]


def _jackknife(design, y, cluster):
    """OLS with leave-one-cluster-out errors. The plain cluster sandwich does not hold its level here."""
    gram, cross, labels = design.T @ design, design.T @ y, np.unique(cluster)
    slopes = np.linalg.solve(gram, cross)
    parts = [(design[cluster == label], y[cluster == label]) for label in labels]
    without = np.array([np.linalg.solve(gram - x.T @ x, cross - x.T @ t) for x, t in parts])
    errors = np.sqrt((len(labels) - 1) * np.mean((without - slopes) ** 2, axis=0))
    return 2 * stats.t.sf(np.abs(slopes / errors), len(labels) - 1)[1:]


def _hotelling(design, y):
    inverse = np.linalg.inv(design.T @ design)
    slopes = inverse @ design.T @ y
    residuals = y - design @ slopes
    freedom = len(y) - design.shape[1] - y.shape[1] + 1
    ratios = np.einsum("jk,kl,jl->j", slopes, np.linalg.inv(residuals.T @ residuals), slopes) / np.diag(
        inverse
    )
    return stats.f.sf(ratios * freedom / y.shape[1], y.shape[1], freedom)[1:]


def _ordinary(data):
    inside = {j for columns in data.curves.values() for j in columns}
    return [[j] for j in range(data.X.shape[1]) if j not in inside]


def _functional(data):
    """An F test of each curve's leading principal components."""
    blocks = [data.X.iloc[:, columns].to_numpy() for columns in _ordinary(data)]
    for columns in data.curves.values():
        paths = data.X.iloc[:, columns].interpolate(axis=1, limit_direction="both").to_numpy()
        blocks.append(np.linalg.svd(paths - paths.mean(axis=0), full_matrices=False)[0][:, :CURVE_COMPONENTS])
    fit = sm.OLS(data.y.to_numpy(), sm.add_constant(np.hstack(blocks))).fit()
    ends = 1 + np.cumsum([block.shape[1] for block in blocks])
    rows = np.eye(ends[-1])
    return [
        float(fit.f_test(rows[end - block.shape[1] : end]).pvalue)
        for block, end in zip(blocks, ends, strict=True)
    ]
