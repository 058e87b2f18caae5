"""The judges, which score captions against images."""
