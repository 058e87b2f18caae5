"""The frozen pretrained models that ours are built on, and what runs them fast over many images."""
