# A GPU where there is one, else the CPU. These are the defaults.
