"""Fits the shipped ranker: python -m training --help."""
