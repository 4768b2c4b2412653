"""Readers that turn the files people have into a `spec.Pipeline`."""
