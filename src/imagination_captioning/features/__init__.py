"""The feature cache: what the frozen backbones compute for each image and caption, kept on disk."""
