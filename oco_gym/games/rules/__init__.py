"""Adaptive rules. Each maximises the round's loss plus a value to go, at a fixed cost a round."""
