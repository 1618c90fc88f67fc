"""From logger files to symptoms and incidents."""
