"""The rules that constrain what a caption may say. Each rule set has its own module."""
