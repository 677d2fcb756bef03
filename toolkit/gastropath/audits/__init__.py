"""The second reading: signed diagnoses against the lesion model."""
