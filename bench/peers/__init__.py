"""The peers that are called from Python. Only `pool` is imported by the driver; the rest need NumPy."""
