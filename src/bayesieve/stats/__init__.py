"""Array functions that know nothing of tables or networks. Vectors are rows: (vectors, table rows)."""
