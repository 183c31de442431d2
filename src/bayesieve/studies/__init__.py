"""Measure power and error rates: scenarios × methods × replicates."""

from bayesieve.studies.replicate import Replicate
from bayesieve.studies.runner import run_study
from bayesieve.studies.scenarios import SCENARIOS, simulate
from bayesieve.studies.scenarios.planting import planted
from bayesieve.studies.scoring import Answer, summarise

__all__ = ["SCENARIOS", "Answer", "Replicate", "planted", "run_study", "simulate", "summarise"]
