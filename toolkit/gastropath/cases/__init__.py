"""One way to run a case, one pool of workers, and one record of what is up to date."""
