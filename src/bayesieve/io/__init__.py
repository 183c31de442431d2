"""From files, frames and arrays to tables of typed columns."""
