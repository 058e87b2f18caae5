"""Choose the device and the dtype that a backbone runs in."""

import torch


def usable_device(name: str | None) -> torch.device:
    """Return the named device, or raise if it is unusable. The default is CUDA if it is available."""
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:  # torch asserts when it was built without that device
        raise ValueError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]}") from None


def best_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if the hardware supports it, or else float32, which is faster than emulating it."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Not ARM's "bf16": torch is reported to run slower with it than in float32, as on Apple Silicon.
        features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
        native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def dtype_named(name: str, device: torch.device) -> torch.dtype:
    """Return the torch dtype to compute in. For "auto" it is the best one for `device`.

    The same holds for "int8", which quantizes only some layers and leaves the rest in floating point.
    """
    return best_dtype(device) if name in ("auto", "int8") else getattr(torch, name)


def name_of_dtype(dtype: torch.dtype | str) -> str:
    return str(dtype).removeprefix("torch.")
