"""What the models find: how each finding is detected, merged, measured and tabulated."""
