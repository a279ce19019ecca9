"""Gymnasium's faces on the engine."""
