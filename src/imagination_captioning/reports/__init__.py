"""Three studies of captions, a package each, and the statistics and pages that they share."""
