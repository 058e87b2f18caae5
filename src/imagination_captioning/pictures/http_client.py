"""The HTTP library that huggingface_hub uses: httpx2 since its version 2, and httpx before."""

try:
    from huggingface_hub.utils import httpx
except ImportError:
    import httpx  # type: ignore[no-redef]

__all__ = ["httpx"]
