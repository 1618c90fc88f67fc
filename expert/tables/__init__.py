"""Read and write tabular files."""
