"""The benchmark. See README.md."""
