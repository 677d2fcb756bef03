"""Working with QuPath: its scripts, its projects, and installing the one into the other."""
