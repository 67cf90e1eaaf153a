"""The sections of the page: each turns one stage's results into text, figures and tables."""
