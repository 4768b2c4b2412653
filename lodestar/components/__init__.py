"""What the public component classes are made of."""
