"""Everything that people look at: terminal output, diagrams, plots and the report."""
