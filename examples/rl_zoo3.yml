# PPO settings for rl-zoo3:
#   python -m rl_zoo3.train --algo ppo --env OCO/Linear-Stochastic-v1 \
#       --gym-packages oco_gym --conf-file examples/rl_zoo3.yml
OCO/Linear-Stochastic-v1: &oblivious
  policy: MlpPolicy
  n_timesteps: 300000
  n_envs: 16
  n_steps: 256
  batch_size: 512
  n_epochs: 4
  # An oblivious adversary ignores the player, so a point affects only its own round's reward.
  gamma: 0.0
  learning_rate: lin_2e-3
  policy_kwargs: dict(log_std_init=-0.5)

OCO/Linear-Alternating-v0: *oblivious
