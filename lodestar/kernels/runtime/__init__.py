"""What takes a call through the stages, on one thread or several."""
