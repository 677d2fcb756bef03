"""Many cases at once: batches, the second reading, agreement between readers, and survival."""
