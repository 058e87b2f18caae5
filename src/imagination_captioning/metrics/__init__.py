"""Caption metrics. Each is a plain function, with a thin wrapper class for `evaluate.load`."""
