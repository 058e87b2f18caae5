"""Finding and opening images."""
