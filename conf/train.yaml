# Filled in by the train command.
