"""Scoring a workspace on questions whose answers are known."""
