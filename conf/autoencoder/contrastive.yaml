# An encoder that learns to recognise a patient from their other layers.
kind: contrastive
