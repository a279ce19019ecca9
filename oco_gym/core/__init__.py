"""The engine behind every interface: the round, and what it reveals."""
