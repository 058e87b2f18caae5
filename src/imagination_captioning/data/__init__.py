"""IdC-I and IdC-II: their sources, splits, negative samples and builders."""
