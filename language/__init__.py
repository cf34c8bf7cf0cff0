"""Amounts, dates and numbers as people write and say them."""
