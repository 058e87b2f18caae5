"""What a simile is, and what a broken caption is. These modules read only text."""
