"""Public cohorts and reference sets, downloaded only when the user asks."""
