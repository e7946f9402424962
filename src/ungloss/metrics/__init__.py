"""Sentence statistics, corpus scores, signatures and significance."""
