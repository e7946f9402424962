"""Delimited tables, workbooks and JSON Lines."""
