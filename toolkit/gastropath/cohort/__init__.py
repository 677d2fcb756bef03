"""Many cases at once: agreement between readers, and survival."""
