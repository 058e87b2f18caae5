# In a try, or evaluate would send those who lack the package to PyPI, where it is not.
try:
    from imagination_captioning.metrics.caption_anomalies import CaptionAnomalies
except ModuleNotFoundError as error:
    raise ImportError(
        "caption_anomalies needs the wheel among its Space's files: pip install that."
    ) from error

__all__ = ["CaptionAnomalies"]
