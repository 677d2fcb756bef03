"""Model folders, the runtime and tiled inference."""
