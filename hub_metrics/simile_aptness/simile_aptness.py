# In a try, or evaluate would send those who lack the package to PyPI, where it is not.
try:
    from imagination_captioning.metrics.simile_aptness import SimileAptness
except ModuleNotFoundError as error:
    raise ImportError("simile_aptness needs the wheel among its Space's files: pip install that.") from error

__all__ = ["SimileAptness"]
