"""The trained agents behind docs/results.md. Each is trained once and kept in a folder."""

import time
from pathlib import Path

from baselines import rl

SEEDS = (0, 1, 2)


def trained(folder: Path, env_id: str, algo: str = "ppo") -> tuple[list[rl.TrainedAgent], float]:
    """An agent for each seed, and the CPU seconds of the slowest training."""
    agents = []
    for seed in SEEDS:
        path = folder / f"{algo}-{env_id.removeprefix('OCO/')}-seed{seed}.zip"
        if not path.exists():
            start = time.process_time()
            agent = rl.train(env_id, algo, seed)
            agent.metadata["cpu_seconds"] = time.process_time() - start
            print("trained", agent.save(path), flush=True)
        agents.append(rl.load(path))
    return agents, max(agent.metadata["cpu_seconds"] for agent in agents)
