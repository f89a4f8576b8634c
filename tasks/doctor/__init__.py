"""Tries each model of a Monitor with a few small calls, before any Run is planned."""
