"""Bring a document of a released format up to the current one. These steps never change."""

from typing import Any

import numpy as np

from bayesieve.storage.container import Arrays, Document


def migrated(document: Document) -> tuple[dict[str, Any], Arrays]:
    number, content, arrays = document
    arrays = dict(arrays)
    for step in STEPS[number - 1 :]:
        content = step(content, arrays)
    return content, arrays


def _from_1(content: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Format 1 had plain Benjamini-Hochberg, proportional hazards and even noise.

    It had no ramp path, and no test of gaps or of the spread.
    """

    def filled(like: dict[str, int], value: Any) -> dict[str, int]:
        number = max(map(int, arrays)) + 1
        arrays[str(number)] = np.full(arrays[str(like["array"])].shape, value)
        return {"array": number}

    if "results" not in content:
        return content
    results = dict(content["results"]["results"])
    tests = results["findings"]["findings"]
    unknown = {
        name: filled(tests["p_values"], np.nan) for name in ("gap_p_values", "unexplained", "rows_used")
    }
    of_mean = filled(tests["p_values"], arrays[str(tests["p_values"]["array"])])
    results["findings"] = {"findings": tests | unknown | {"mean_p_values": of_mean, "adaptive": False}}
    if results["portrait"]:
        results["portrait"] = {
            "portrait": results["portrait"]["portrait"] | {"imputations": 0, "weighted": False}
        }
    trend = {"trend": filled(content["times"], 0.0)} if content["kind"] == "survival" else {}
    spreads: dict[str, Any] = {"spreads": {"map": []}} if content["kind"] == "regressor" else {}
    return content | {"results": {"results": results}, "path": None} | trend | spreads


STEPS = (_from_1,)  # each leads to the next format
