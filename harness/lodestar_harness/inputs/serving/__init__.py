"""Generators that ask as a server does. Frozen fixtures depend on every draw made here."""
