"""Personal data in text: finding it, masking it, and hashing ids. Pure functions."""
