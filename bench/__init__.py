"""The benchmarks. `scripts/bench` runs them, and docs/reference/performance.md explains them."""
