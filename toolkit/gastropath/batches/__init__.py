"""Many cases through the engine for one: resumable, on this machine or a cluster."""
