"""From typed columns to features: one module for each kind of column."""
