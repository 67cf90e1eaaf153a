# For comparison: the prepared features themselves.
kind: none
