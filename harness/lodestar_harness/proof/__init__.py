"""Compares two files stage by stage: proved equal, different on some text, or unknown.

docs/proofs.md has the argument for each stage. Where an argument's conditions fail, nothing is proved.
"""
