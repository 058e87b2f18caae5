"""The Gradio apps: the demo, with one file per tab, and the app of a metric's Space. See docs/demo.md."""

from importlib.util import find_spec

if not find_spec("gradio"):
    raise ImportError('The demo needs the demo extra: pip install ".[demo]"')
