"""From a result to HTML and PDF."""
