"""The journal of a Monitor's acts of governance, and what is read from it."""
