"""Columns that the data cannot tell apart are tested as one set: at least one of them matters."""
