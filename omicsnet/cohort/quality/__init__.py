"""The tests behind `check`. Each looks for one kind of mistake."""
