"""Gated Bayesian networks in JAX. Nothing here knows of tables or tests."""
