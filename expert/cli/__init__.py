"""Options and exit codes; one small file a command."""
