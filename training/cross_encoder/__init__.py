"""Fitting the cross-encoder, which needs PyTorch."""
