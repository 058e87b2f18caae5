"""`imagine caption`."""
