"""The one loop that asks two sides and compares their answers."""
