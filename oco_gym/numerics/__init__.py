"""Compiled kernels and solvers. They know nothing of games."""
