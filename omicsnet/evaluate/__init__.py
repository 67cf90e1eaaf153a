"""Are the subtypes real? Structure, replication, prognosis and confounding."""
