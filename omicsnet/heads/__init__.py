"""Base learners, their fusion and their calibration."""
