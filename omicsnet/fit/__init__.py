"""Cohort and settings in, subtypes and a model out. Nothing here writes a result."""
