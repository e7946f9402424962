"""Gloss clean-up, subwords and vocabularies."""
