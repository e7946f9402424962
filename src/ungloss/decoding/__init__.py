"""Search over next-token scores, in NumPy, with no knowledge of a network."""
