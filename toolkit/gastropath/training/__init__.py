"""Networks, data sets, training, export and evaluation. Needs the `train` extra."""
