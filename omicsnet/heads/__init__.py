"""Classifiers of subtypes: base learners, their fusion and calibration, and their scores."""
