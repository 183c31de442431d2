"""From a trained ensemble to p-values and selected columns."""
