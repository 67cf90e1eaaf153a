"""The order of the stages, run folders, sweeps and tracking."""
