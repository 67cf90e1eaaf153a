# An ensemble of masked autoencoders beside the linear axes. These are the default settings.
