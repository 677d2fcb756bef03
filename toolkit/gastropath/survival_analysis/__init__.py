"""`survival`: how outcome differs between groups of patients."""
