"""Inputs: suites, cases and seeded generators."""
