"""The frozen pretrained models that ours are built on, and the code that makes them fast."""
