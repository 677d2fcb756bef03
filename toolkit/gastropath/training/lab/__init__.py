"""A laboratory's own labels: where they come from, what counts as one, and whose they are."""
