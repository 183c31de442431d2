"""Kinds of outcome: one module for each, with its likelihood and its family."""
