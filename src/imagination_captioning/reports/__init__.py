"""The audit, the captioner table and the metric table, and the statistics and formatting that they share."""
