# A GPU where one works, else the CPU. These are the defaults.
