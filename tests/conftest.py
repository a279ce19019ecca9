import os

import pytest
from hypothesis import settings

# The suite runs one worker a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def register():
    # Imported late, since NumPy must load after the thread count is set.
    import gymnasium as gym

    import oco_gym

    def register(**options):
        oco_gym.register("Test/Own-v0", **options)
        return "Test/Own-v0"

    yield register
    gym.registry.pop("Test/Own-v0", None)
