"""The evaluator, for the public sets and a laboratory's labels alike."""
