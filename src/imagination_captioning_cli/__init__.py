"""The `imagine` command. Each subcommand imports the library only when it runs, so `--help` is fast."""
