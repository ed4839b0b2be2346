"""Fitting the referee, which needs PyTorch."""
