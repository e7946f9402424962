"""Training a recogniser on clips."""
