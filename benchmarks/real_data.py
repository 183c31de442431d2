"""Checks on real tables whose truth is partly known. Each yields (what was measured, result, aim)."""

from collections import Counter

import numpy as np
import pandas as pd
import shared_data
import statsmodels.api as sm
from shared_data import DRUGS, FOLDER, facts, table, usable_mutations
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

from bayesieve import SieveClassifier, SieveCounts, SieveRegressor, SieveSurvival
from bayesieve.families.survival import concordance
from bayesieve.studies.methods import selected_sets


def hiv():
    data, listed = table("hiv/hiv_PI.csv"), set(facts("hiv/tsm_positions.json")["PI"])
    on = off = 0
    for drug in DRUGS:
        rows = data[data[drug].notna()]
        sieve = SieveRegressor(0.2, random_state=0).fit(usable_mutations(rows), rows[drug])
        positions = {int(name[1:].split(".")[0]) for name in sieve.get_feature_names_out()}
        on, off = on + len(positions & listed), off + len(positions - listed)
    yield (
        "HIV protease, level 0.2: positions on and off the list",
        f"{on} on, {off} off ({off / (on + off):.0%})",
        "135 on, ≤ 20% off",
    )


def finemapping():
    data, truth = table("n3finemapping/n3finemapping.csv.gz"), facts("n3finemapping/truth.json")
    X = data.drop(columns=["y1", "y2"])
    for target, effects in truth["true_coef"].items():
        sets = [
            set(X.columns[s])
            for s in selected_sets(SieveRegressor(random_state=0).fit(X, data[target]).results_)
        ]
        sizeable = [name for name, effect in effects.items() if abs(effect) > 0.1]
        sizes = [str(next((len(s) for s in sets if name in s), "missed")) for name in sizeable]
        result = f"{', '.join(sizes)}; {sum(s.isdisjoint(effects) for s in sets)} false"
        yield f"n3finemapping {target}: the set size of each sizeable variant", result, "≤ 50 each; ≤ 1 false"


def madelon():
    train, valid = (table(f"madelon/madelon_{part}.csv.gz") for part in ("train", "valid"))
    relevant, y = facts("madelon/relevant.json")["columns"], train.pop("y")
    sieve = SieveClassifier(random_state=0).fit(train, y)
    chosen = list(sieve.get_feature_names_out())
    # The dimensions that they span: canonical correlations with the relevant columns' five components.
    centred = train - train.mean()
    components = np.linalg.svd(centred[relevant], full_matrices=False)[0][:, :5]
    reach = np.linalg.svd(np.linalg.qr(centred[chosen])[0].T @ components, compute_uv=False)
    result = f"{np.sum(reach > 0.9)} dimensions, {len(set(chosen) - set(relevant))} outside"
    yield "MADELON: the selected columns", result, "5 dimensions, ≤ 2 outside"
    yield "MADELON: validation error", f"{1 - sieve.score(valid.drop(columns='y'), valid['y']):.1%}", "≤ 8%"


def tecator():
    X = table("tecator/tecator.csv", drop=["water", "protein"])
    y, folds = X.pop("fat"), KFold(5, shuffle=True, random_state=0)
    models = {
        "sieve": SieveRegressor(curves={"spectrum": list(X.columns)}, random_state=0),
        "pls": GridSearchCV(PLSRegression(), {"n_components": range(2, 26)}, cv=folds),
    }
    errors = {
        name: np.sqrt(np.mean((cross_val_predict(m, X, y, cv=folds).ravel() - y) ** 2))
        for name, m in models.items()
    }
    yield (
        "Tecator: five-fold RMSE for fat",
        f"{errors['sieve']:.2f} (tuned PLS {errors['pls']:.2f})",
        "≤ 1.0, below PLS",
    )


def shuffled_spectrum():
    X = table("tecator/tecator.csv", drop=["water", "protein"])
    y, rng, found = X.pop("fat"), np.random.default_rng(0), []
    for seed in range(20):
        copy = X.iloc[rng.permutation(len(X))].reset_index(drop=True).add_prefix("copy ")
        sieve = SieveRegressor(curves={"spectrum": list(X), "copy": list(copy)}, random_state=seed)
        found.append(sieve.fit(pd.concat([X, copy], axis=1), y).get_support()[[0, -1]])
    true, false = np.sum(found, axis=0)
    yield (
        "Tecator beside a shuffled copy, 20 runs: times selected",
        f"spectrum {true}, copy {false}",
        "copy ≤ 10%",
    )


def bike():
    data = table("bike_sharing/hour.csv", drop=["casual", "registered"])
    day, rng = pd.factorize(data["dteday"])[0], np.random.default_rng(0)
    noise = pd.DataFrame(rng.standard_normal((day.max() + 1, 100))[day]).add_prefix("noise")
    results = (
        SieveCounts(random_state=0)
        .fit(pd.concat([data.drop(columns="cnt"), noise], axis=1), data["cnt"])
        .results_
    )
    share = (results["p_value"].tail(100) < 0.05).mean()
    yield "Bike sharing with 100 day-level noise columns: share with p < 0.05", f"{share:.0%}", "≤ 5%"


def clustered_tables():
    dti = table("dti/dti.csv", drop=["case"]).dropna(subset="pasat")
    sieve = SieveRegressor(curves={"cca": "cca*", "rcst": "rcst*"}, random_state=0)
    results = sieve.fit(dti.drop(columns="pasat"), dti["pasat"], cluster="ID").results_
    yield (
        "DTI, by subject: selected",
        ", ".join(results["set"][results["selected"]].unique()).replace(" | ", " or ") or "nothing",
        "runs",
    )
    mice = table("mice_protein/Data_Cortex_Nuclear.csv", drop=["Genotype", "Treatment", "Behavior"])
    mouse, y = mice.pop("MouseID").str.partition("_")[0], mice.pop("class")
    sets = selected_sets(SieveClassifier(random_state=0).fit(mice, y, cluster=mouse).results_)
    yield (
        "Mice protein, by mouse: selected sets",
        ", ".join(f"{n} of size {size}" for size, n in sorted(Counter(map(len, sets)).items())),
        "runs",
    )


def gbsg():
    data = table("survival/gbsg.csv")
    y = data[["status", "rfstime"]]
    X = data.drop(columns=["status", "rfstime"]).drop(
        columns=["pid", "rownames", "Unnamed: 0"], errors="ignore"
    )
    chosen = SieveSurvival(random_state=0).fit(X, y).get_feature_names_out()
    yield "gbsg: columns selected", ", ".join(chosen), "nodes"
    scores = []
    for seed in range(2):
        for train, test in KFold(5, shuffle=True, random_state=seed).split(X):
            cox = sm.PHReg(y["rfstime"].iloc[train], X.iloc[train], y["status"].iloc[train]).fit()
            risks = (
                SieveSurvival(random_state=0).fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test]),
                X.iloc[test].to_numpy() @ cox.params,
            )
            scores.append([concordance(*y.iloc[test].to_numpy().T, risk) for risk in risks])
    ours, theirs = np.mean(scores, axis=0)
    yield "gbsg: concordance, five folds twice", f"{ours:.3f} (Cox {theirs:.3f})", "no worse than Cox"


def pbc():
    X = table("survival/pbc.csv")
    y = pd.DataFrame({"event": X.pop("status") == 2, "time": X.pop("time")})
    counts = Counter(
        name
        for seed in range(10)
        for name in SieveSurvival(random_state=seed).fit(X, y).get_feature_names_out()
    )
    result = ", ".join(f"{name} {count}" for name, count in counts.most_common())
    yield "pbc, death, ten seeds: times selected", result, "bili, age and three more"


def nhanes():
    X, y, design = shared_data.nhanes()
    given = design.iloc[:, 0], design.iloc[:, 1:]
    sets = selected_sets(SieveClassifier(random_state=0).fit(X, y, *given).results_)
    result = "; ".join(" or ".join(X.columns[columns]) for columns in sets)
    yield "NHANES, diabetes, with weights and sampling units", result, "Age; a set with BMI or Weight"


def mnist():
    archive = np.load(FOLDER / "mnist" / "mnist.npz")
    X, y = archive["x_train"].reshape(-1, 784)[:10_000], archive["y_train"][:10_000]
    pixels = SieveClassifier(budget=50, random_state=0).fit(X[:8000], y[:8000]).get_support()
    trees = ExtraTreesClassifier(random_state=0).fit(X[:8000, pixels], y[:8000])
    yield (
        "MNIST, 50 pixels then extra trees (8,000 + 2,000 rows): accuracy",
        f"{trees.score(X[8000:, pixels], y[8000:]):.3f}",
        "0.91",
    )
