"""Build IdC-II as a folder for the Hub: this card, and Parquet files with the pictures inside.

    python build.py --data artemis:DIR --data coco:DIR --output idc-ii

It takes the options of `imagine data build`. Only building needs imagination-captioning; loading does not.
"""

import sys
from pathlib import Path

from imagination_captioning_cli.data import app

if __name__ == "__main__":
    card = Path(__file__).with_name("README.md")
    app(["build", "--dataset", "idc-ii", "--card", str(card), *sys.argv[1:]])
