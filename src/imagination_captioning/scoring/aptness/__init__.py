"""The aptness judge, which gives the probability that a simile is a good one for its image."""
