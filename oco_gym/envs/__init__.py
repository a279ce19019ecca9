"""The Gymnasium envs, single and vector."""
