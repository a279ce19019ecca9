"""A classical learner a module."""
