"""Train the aptness judge on graded similes: `imagine train scorer --recipe aptness`."""
