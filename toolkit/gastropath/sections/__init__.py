"""What lies in each section of a slide, and whether it can be trusted."""
