"""Files: their text, the one safe way to write them, tables and pages."""
