"""Fitting the weights that ship with everask.reading."""
