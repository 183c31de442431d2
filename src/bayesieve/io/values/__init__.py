"""From a column's cells to its values."""
