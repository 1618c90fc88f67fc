"""Load, check and compile the knowledge base."""
