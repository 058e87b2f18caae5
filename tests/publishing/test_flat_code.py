import pytest

from imagination_captioning.publishing.flat_code import flat_modules


def flattened(folder, sources):
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)
    return flat_modules(folder / "entry.py")


def test_only_the_imported_modules_are_flattened_and_only_their_relative_imports_change(tmp_path):
    sources = {
        "entry.py": 'import os\nfrom .text.rules import (\n    check,\n)\nNOTE = "from .text"\n',
        "unused.py": "",
        "text/__init__.py": "",
        "text/words.py": "def late():\n    from ..entry import NOTE\n",
        "text/rules/__init__.py": "from .ends import check\n",
        "text/rules/ends.py": "from ..words import late\n",
    }
    assert flattened(tmp_path, sources) == {
        "entry.py": 'import os\nfrom .text__rules import (\n    check,\n)\nNOTE = "from .text"\n',
        "text__words.py": "def late():\n    from .entry import NOTE\n",
        "text__rules.py": "from .text__rules__ends import check\n",
        "text__rules__ends.py": "from .text__words import late\n",
    }


@pytest.mark.parametrize("line", ["from .text import words", "from . import text"])
def test_an_import_that_transformers_would_not_follow_is_refused(line, tmp_path):
    with pytest.raises(ValueError, match=r"entry\.py, line 1: exported code must import names"):
        flattened(tmp_path, {"entry.py": line, "text/__init__.py": "", "text/words.py": ""})
