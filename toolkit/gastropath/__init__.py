"""Gastric biopsy analysis for pathologists who work in QuPath."""
