"""The feature cache: the frozen backbones' outputs for each image and caption, stored on disk."""
