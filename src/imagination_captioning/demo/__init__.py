"""The Gradio apps: the demo, with one file for each tab, and the metrics' own. See docs/demo.md."""

from importlib.util import find_spec

if not find_spec("gradio"):
    raise ImportError('The demo needs the demo extra: pip install ".[demo]"')
