"""Protecting what the record does not hold: the vault, and one module for each kind of resource."""
