"""The imagination-driven captioning datasets, IdC-I and IdC-II: sources, splits and negative samples."""
