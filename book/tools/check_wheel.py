"""Install the package in a clean environment outside the checkout, and run the README's first example.

python book/tools/check_wheel.py WHEEL_OR_URL README.md
"""

import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

TYPED = """
from importlib.resources import files
assert (files("rgg") / "py.typed").is_file(), "the package does not ship py.typed"
"""


def check(package: str, readme: Path) -> None:
    example = re.search(r"^```python\n(.*?)^```", readme.read_text(encoding="utf-8"), re.M | re.S)
    if not example:
        sys.exit(f"{readme} has no Python example.")
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True, symlinks=True)
        # Isolated, so that neither the current folder nor PYTHONPATH can supply the package.
        python = [Path(folder, "bin", "python"), "-I"]
        subprocess.run([*python, "-m", "pip", "install", "--quiet", "--no-compile", package], check=True)
        for code in (TYPED, example[1]):
            subprocess.run([*python, "-c", code], cwd=folder, check=True)
    print(f"{package} installs, and runs the example in {readme}.")


if __name__ == "__main__":
    check(sys.argv[1], Path(sys.argv[2]))
