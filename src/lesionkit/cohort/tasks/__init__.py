"""What each command does to one case."""
