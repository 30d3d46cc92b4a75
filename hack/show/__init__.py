"""The stories of `make demo`, and the screen that they play on."""
