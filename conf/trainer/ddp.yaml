# Each batch is split between the devices: GPUs where there are any, else CPU processes.
devices: 2
