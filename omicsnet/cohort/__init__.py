"""Patients, their layers and their clinical data: reading, checking and simulating them."""
