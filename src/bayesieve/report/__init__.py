"""Plots of a fitted sieve or a study, and reports. Each plot returns Matplotlib axes."""

from bayesieve.report.animation import animate_weights
from bayesieve.report.evidence import plot_densities, plot_evidence, plot_stretches
from bayesieve.report.fit import plot_calibration, plot_fit
from bayesieve.report.network import plot_gates, plot_weights
from bayesieve.report.page import write_report
from bayesieve.report.shapes import plot_effects, plot_interactions
from bayesieve.report.study import plot_study, write_study_report

__all__ = [
    "animate_weights",
    "plot_calibration",
    "plot_densities",
    "plot_effects",
    "plot_evidence",
    "plot_fit",
    "plot_gates",
    "plot_interactions",
    "plot_stretches",
    "plot_study",
    "plot_weights",
    "write_report",
    "write_study_report",
]
