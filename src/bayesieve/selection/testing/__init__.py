"""The conditional test of a column or a set."""
