"""The `imagine caption` command."""
