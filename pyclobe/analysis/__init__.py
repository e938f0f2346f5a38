"""`compare`, and one module for each further analysis."""
