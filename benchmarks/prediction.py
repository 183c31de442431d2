"""How well a saved and reloaded sieve predicts, beside LightGBM with its defaults."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measured import Extended
from shared_data import DRUGS, table
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import train_test_split

from bayesieve import SieveClassifier, SieveRegressor, load

REPLICATES, SAMPLED_ROWS = 5, 6000


def _errors(X, y, new_X, new_y, **settings):
    """Ours, LightGBM's, and the bytes of our file."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    classes = y.nunique() == 2
    with TemporaryDirectory() as folder:
        file = Path(folder) / "model.sieve"
        (SieveClassifier if classes else SieveRegressor)(random_state=0, **settings).fit(X, y).save(file)
        ours, size = load(file).predict(new_X), file.stat().st_size
    both = pd.concat([X, new_X]).set_axis(range(X.shape[1]), axis=1)
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    theirs = (
        (LGBMClassifier if classes else LGBMRegressor)(verbose=-1)
        .fit(both[: len(X)], y)
        .predict(both[len(X) :])
    )
    return [
        *(np.mean(p != new_y) if classes else np.sqrt(np.mean((p - new_y) ** 2)) for p in (ours, theirs)),
        size,
    ]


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
    rows = {}
    for name in ("friedman", "waves", "products", "liang"):
        replicates = [Extended(name)(np.random.default_rng([2027, number])) for number in range(REPLICATES)]
        rows[name] = np.mean([_errors(data.X, data.y, *data.new) for data in replicates], axis=0)
    for name, (frame, target, settings) in _real_tables().items():
        X, new_X, y, new_y = train_test_split(frame.drop(columns=target), frame[target], random_state=0)
        rows[name] = _errors(X, y, new_X, new_y, **settings)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["bayesieve", "LightGBM", "file bytes"])
    return table.map(lambda value: f"{value:,.0f}" if value >= 1000 else f"{value:.3g}").rename_axis("table")
