"""What sets the subtypes apart."""
