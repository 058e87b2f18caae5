"""Caption metrics. Each is a plain function, with a thin class over it for `evaluate.load`."""
