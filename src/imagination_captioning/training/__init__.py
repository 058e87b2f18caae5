"""Training: one loop built on accelerate, with a task for the captioner and a task for the scorer."""
