"""Training a policy that listens. `config`, `features`, `examples` and `run` import without torch."""
