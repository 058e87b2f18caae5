# In a try, or evaluate would send those who lack the package to PyPI, where it is not.
try:
    from imagination_captioning.metrics.clipscore import ClipScore
except ModuleNotFoundError as error:
    raise ImportError("clipscore needs the wheel among its Space's files: pip install that.") from error

__all__ = ["ClipScore"]
