"""A laboratory's own models: `train` and `evaluate`."""
