"""Fauxface on one machine: what `up` runs, and how other commands find it."""
