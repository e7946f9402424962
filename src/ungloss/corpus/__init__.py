"""Corpora as people have them. Every format becomes the same `Example` records."""
