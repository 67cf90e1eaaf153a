"""The model that assigns new patients, and its stored form."""
