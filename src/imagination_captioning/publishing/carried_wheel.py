"""Makes imagination-captioning importable from the wheel beside this file, in an exported Space.

The Hub installs requirements.txt before it copies a Space's other files, so that list cannot name the wheel.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

_unpacked = tempfile.TemporaryDirectory()  # deleted when the app exits
for _wheel in Path(__file__).parent.glob("imagination_captioning-*.whl"):
    with zipfile.ZipFile(_wheel) as _archive:
        _archive.extractall(_unpacked.name)
sys.path.insert(0, _unpacked.name)
