"""Benchmarks. Each is a ratio of things measured side by side in one run; `make bench` prints them."""
