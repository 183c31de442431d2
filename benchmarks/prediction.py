"""How well a saved and reloaded sieve predicts, beside LightGBM and CatBoost with their defaults."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measured import Extended
from run import SEED
from shared_data import DRUGS, table
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from bayesieve import SieveClassifier, SieveRegressor, load

REPLICATES, SAMPLED_ROWS = 5, 6000


def _losses(X, y, new_X, new_y, settings):
    """Ours, LightGBM's and CatBoost's, and the bytes of our file: log loss for classes, or else RMSE."""
    from catboost import CatBoostClassifier, CatBoostRegressor
    from lightgbm import LGBMClassifier, LGBMRegressor

    classes = y.nunique() == 2

    def loss(model, rows):
        if classes:
            return log_loss(new_y, model.predict_proba(rows))
        return root_mean_squared_error(new_y, model.predict(rows))

    with TemporaryDirectory() as folder:
        file = Path(folder) / "model.sieve"
        (SieveClassifier if classes else SieveRegressor)(random_state=0, **settings).fit(X, y).save(file)
        losses, size = [loss(load(file), new_X)], file.stat().st_size
    both = pd.concat([X, new_X]).set_axis(range(X.shape[1]), axis=1)
    text = list(both.select_dtypes(exclude="number"))
    both[text] = both[text].astype(object).fillna("").astype(str)
    both = both.astype(dict.fromkeys(text, "category"))
    quietly = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    for model in (
        (LGBMClassifier if classes else LGBMRegressor)(verbose=-1, n_jobs=1),
        (CatBoostClassifier if classes else CatBoostRegressor)(cat_features=text, **quietly),
    ):
        losses.append(loss(model.fit(both[: len(X)], y), both[len(X) :]))
    return [*losses, size]


def _compared(splits):
    """A row for each table, from the arguments of `_losses` for each of its splits."""
    jobs = [delayed(_losses)(*split) for each in splits.values() for split in each]
    means = np.reshape(Parallel(-1)(jobs), (len(splits), REPLICATES, -1)).mean(axis=1)
    return pd.DataFrame(means, list(splits), ["bayesieve", "LightGBM", "CatBoost", "file bytes"])


def _shown(losses):
    return losses.map(lambda value: f"{value:,.0f}" if value >= 1000 else f"{value:.3g}").rename_axis("table")


def real_tables():
    """Each one's columns, target and settings. Long tables are sampled, and repeated rows dropped."""

    def some(frame):
        return frame.sample(SAMPLED_ROWS, random_state=0)

    hiv = table("hiv/hiv_PI.csv", drop=[drug for drug in DRUGS if drug != "NFV"]).dropna(subset="NFV")
    concrete, yeast = table("concrete/Concrete_Data.xls"), table("yeast/yeast.csv.gz")
    air = table("air_quality/AirQualityUCI.csv", drop=["Date", "Time"], missing=["-200"])
    bikes = table("bike_sharing/hour.csv", drop=["instant", "dteday", "casual", "registered"])
    adult = table("adult/adult.data")
    tables = {
        "HIV, nelfinavir": (hiv, "NFV"),
        "Ames": (table("ames/AmesHousing.csv", drop=["Order", "PID"]), "SalePrice"),
        "concrete": (concrete, concrete.columns[-1]),
        "red wine": (table("wine_quality/winequality-red.csv").drop_duplicates(), "quality"),
        "white wine": (table("wine_quality/winequality-white.csv").drop_duplicates(), "quality"),
        "Tecator": (table("tecator/tecator.csv", drop=["water", "protein"]), "fat"),
        "bike sharing": (some(bikes), "cnt"),
        "air quality": (some(air.dropna(subset="CO(GT)")), "CO(GT)"),
        "yeast": (yeast.drop(columns=yeast.filter(regex="^alpha(?!21$)")).select_dtypes("number"), "alpha21"),
        "riboflavin": (table("riboflavin/riboflavin.csv.gz"), "y"),
        "diabetes": (load_diabetes(as_frame=True).frame, "target"),
        "Titanic": (table("titanic/titanic.csv", drop=["PassengerId", "Name"]), "Survived"),
        "Adult": (some(adult), adult.columns[-1]),
        "breast cancer": (load_breast_cancer(as_frame=True).frame, "target"),
    }
    settings = {"Tecator": {"curves": {"nm": "nm*"}}}
    return {
        name: (frame.drop(columns=y), frame[y], settings.get(name, {})) for name, (frame, y) in tables.items()
    }


def prediction(run):
    def split(X, y, settings, number):
        X, new_X, y, new_y = train_test_split(X, y, random_state=number)
        return X, y, new_X, new_y, settings

    tables = real_tables().items()
    losses = _compared({name: [split(*each, k) for k in range(REPLICATES)] for name, each in tables})
    ratios = pd.DataFrame(
        {f"÷ {peer}": losses["bayesieve"] / losses[peer] for peer in ("LightGBM", "CatBoost")}
    )
    means = {"geometric mean": ratios, "the same without Tecator": ratios.drop("Tecator")}
    ratios = pd.concat(
        [ratios, pd.DataFrame({name: np.exp(np.log(r).mean()) for name, r in means.items()}).T]
    )
    return pd.concat([_shown(losses), ratios.map("{:.3f}".format)], axis=1).rename_axis("table")


def simulated_prediction(run):
    def split(name, number):
        data = Extended(name)(np.random.default_rng([SEED, number]))
        return data.X, data.y, *data.new, {}

    names = ("friedman", "waves", "products", "liang", "mixed")
    return _shown(_compared({name: [split(name, k) for k in range(REPLICATES)] for name in names}))
