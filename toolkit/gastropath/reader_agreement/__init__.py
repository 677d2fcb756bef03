"""`agreement`: how readers and the model compare."""
