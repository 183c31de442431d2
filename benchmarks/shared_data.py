"""The real tables. They are not part of the project: BAYESIEVE_DATA names their folder."""

import json
import os
from pathlib import Path

from sklearn.datasets import load_breast_cancer

from bayesieve import read_table

FOLDER = Path(os.environ.get("BAYESIEVE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
DRUGS = ["APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV"]


def table(name, **options):
    return read_table(FOLDER / name, **options)


def facts(name):
    return json.loads((FOLDER / name).read_text())


def usable_mutations(rows):
    """Without mutations seen under three times, and without all copies of identical columns."""
    mutations = rows.drop(columns=DRUGS)
    mutations = mutations.loc[:, mutations.sum() >= 3]
    return mutations.loc[:, ~mutations.T.duplicated(keep=False)]


def planting_tables():
    ames = table("ames/AmesHousing.csv", drop=["Order", "PID", "SalePrice"])
    numeric = ames.select_dtypes("number")
    return {
        "hiv": usable_mutations(table("hiv/hiv_PI.csv")),
        "ames-numeric": numeric.fillna(numeric.median()),
        "ames": ames,
        "adult": table("adult/adult.data", drop=["15"]).sample(2000, random_state=0),
        "genotypes": table("n3finemapping/n3finemapping.csv.gz", drop=["y1", "y2"]).iloc[:, 300:500],
        "breast-cancer": load_breast_cancer(as_frame=True).data,
    }


def nhanes():
    """The examined people's columns; whether they have diabetes; and their weights, strata and units."""
    people = table("nhanes/nhanes.csv.gz", drop=["ID", "DiabetesAge", "WTINT2YR"]).dropna(subset="Diabetes")
    people, design = people[people["WTMEC2YR"] > 0], ["WTMEC2YR", "SDMVSTRA", "SDMVPSU"]
    return people.drop(columns=["Diabetes", *design]), people["Diabetes"], people[design]
