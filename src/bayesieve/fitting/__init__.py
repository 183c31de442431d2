"""From a table and an outcome to a fitted sieve."""
