"""What a statistician would run on a cohort or a survey, with Benjamini-Hochberg.

That is a linear, logistic or Cox model: on multiply imputed data if cells are empty, in R's `survey` if rows
have sampling weights, with fixed effects for sites, and with clustered errors for subjects.
"""

import io
import subprocess
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from linear_models import matching_linear_model
from scipy import stats
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from bayesieve.stats.multiplicity import q_values
from bayesieve.studies import Answer, Replicate

IMPUTATIONS, SWEEPS = 5, 5  # the defaults of R's `mice`
SUBJECTS = ["subject", "id", "patient_no", "clinic", ".id"]
SURVEY = """
suppressMessages(library(survey)); rows <- read.csv(file("stdin"))
terms <- setdiff(names(rows), c("y", "weight", "psu"))
design <- svydesign(~psu, weights = ~weight, data = rows)
fit <- svyglm(reformulate(terms, "y"), design, family = if (all(rows$y %in% 0:1)) quasibinomial else gaussian)
cat(coef(summary(fit, df.resid = degf(design)))[-1, 4], sep = "\n")
"""


def expert_model(data, seed, levels):
    if data.exposure is not None:
        return _rates(data, seed, levels)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        adjusted = q_values(_p_values(data, seed).reindex(data.X.columns).to_numpy())
    return [Answer.of_mask(adjusted <= level, level) for level in levels]


def _rates(data, seed, levels):
    log_rates = np.log((data.y + 0.5) / data.exposure)
    return matching_linear_model(Replicate(data.X, log_rates, data.truth), seed, levels)


def _p_values(data, seed):
    X, y = data.X, data.y.astype(float)
    if data.weight is not None and data.y.nunique() > 2:
        return survey_p_values(X, y, data.weight, np.arange(len(y)))
    if X.isna().any(axis=None):
        return imputed_p_values(X, y, seed)
    if sites := X.columns.intersection(["site", "site_id"]).tolist():
        return _fixed_effects(X.drop(columns=sites), y, X[sites[0]])
    if subjects := X.columns.intersection(SUBJECTS).tolist():
        design = sm.add_constant(X.drop(columns=subjects))
        groups = {"groups": pd.factorize(X[subjects[0]])[0]}
        return sm.OLS(y, design).fit(cov_type="cluster", cov_kwds=groups, use_t=True).pvalues
    estimates, errors, freedom = _fit(X, y, data.frequency)
    return pd.Series(2 * stats.t.sf(np.abs(estimates / errors), freedom), X.columns)


def _fit(X, y, frequency=None):
    """Slopes, their errors, and the degrees of freedom."""
    if y.ndim > 1:
        fit = sm.PHReg(y["time"], X, y["event"].astype(int), ties="efron").fit()
        return fit.params, fit.bse, 1e9
    design = sm.add_constant(X.to_numpy())
    if y.nunique() == 2:
        fit = sm.GLM(y.to_numpy(), design, sm.families.Binomial(), freq_weights=frequency).fit()
        return fit.params[1:], fit.bse[1:], 1e9
    fit = sm.OLS(y.to_numpy(), design).fit()
    return fit.params[1:], fit.bse[1:], fit.df_resid


def imputed_p_values(X, y, seed):
    """Chained equations with the outcome among the predictors, and Rubin's rules."""
    outcome = y
    if y.ndim > 1:  # White and Royston (2009): the event and the Nelson-Aalen hazard
        steps = y["event"] / y["time"].rank(method="max", ascending=False)
        outcome = pd.DataFrame({"event": y["event"], "hazard": steps[y["time"].sort_values().index].cumsum()})
    table, fits = pd.concat([X, outcome], axis=1).to_numpy(float), []
    for state in np.random.default_rng(seed).integers(2**31, size=IMPUTATIONS):
        imputer = IterativeImputer(
            max_iter=SWEEPS, sample_posterior=True, random_state=state, skip_complete=True
        )
        fits.append(_fit(pd.DataFrame(imputer.fit_transform(table)[:, : X.shape[1]], X.index), y)[:2])
    estimates, errors = np.moveaxis(fits, 1, 0)
    added = (1 + 1 / IMPUTATIONS) * estimates.var(axis=0, ddof=1) + 1e-300
    variance = np.mean(errors**2, axis=0) + added
    freedom = np.minimum((IMPUTATIONS - 1) * (variance / added) ** 2, len(y) - X.shape[1])
    return pd.Series(2 * stats.t.sf(np.abs(estimates.mean(axis=0)) / np.sqrt(variance), freedom), X.columns)


def survey_p_values(X, y, weight, psu):
    rows = X.assign(y=y, weight=weight, psu=psu).to_csv(index=False)
    printed = subprocess.run(
        ["Rscript", "-e", SURVEY], input=rows, capture_output=True, text=True, check=True
    )
    return pd.Series(np.loadtxt(io.StringIO(printed.stdout)), X.columns)


def _fixed_effects(X, y, site):
    within, levels = pd.concat([X, y], axis=1), site.nunique()
    within -= within.groupby(site).transform("mean")
    model = sm.OLS(within.iloc[:, -1], within.iloc[:, :-1])
    model.df_resid = len(y) - X.shape[1] - levels
    fit, pooled = model.fit(), sm.OLS(y, sm.add_constant(X)).fit()
    ratio = (pooled.ssr - fit.ssr) / (levels - 1) / fit.scale
    return pd.concat([fit.pvalues, pd.Series({site.name: stats.f.sf(ratio, levels - 1, model.df_resid)})])
