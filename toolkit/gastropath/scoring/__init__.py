"""From objects to a result. Nothing here reads a file or runs a model."""
