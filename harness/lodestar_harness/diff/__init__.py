"""The live search behind `lodestar diff`: find differences, shrink them, and group them by cause."""
