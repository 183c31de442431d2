"""The models that a test adjusts for: of the outcome, and of the tested column."""
