"""Training: one loop on accelerate, and the captioner and the scorer as tasks for it."""
