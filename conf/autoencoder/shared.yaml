# An encoder per layer into the space that layers share. These are the default settings.
