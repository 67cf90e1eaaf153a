"""Kinds of chart. Each draws on a panel, and knows nothing of the analysis behind it."""
