"""The `imagine` command. Each command imports the library only when it runs, so `--help` answers at once."""
