"""Inputs for the gate: cases, generator settings and suites."""
