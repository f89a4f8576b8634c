"""Model hosts, their prices and their models' makers."""
