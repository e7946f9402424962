"""Evaluating a model on a corpus, and the error report."""
