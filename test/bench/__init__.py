"""The fleet benchmark: `make bench`."""
