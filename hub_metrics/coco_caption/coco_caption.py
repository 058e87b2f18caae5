# In a try, or evaluate would send those who lack the package to PyPI, where it is not.
try:
    from imagination_captioning.metrics.coco_caption import CocoCaption
except ModuleNotFoundError as error:
    raise ImportError("coco_caption needs the wheel among its Space's files: pip install that.") from error

__all__ = ["CocoCaption"]
