"""What the tests of the `kiln` command share. ctest gives them the programs' paths."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


class InFolder(unittest.TestCase):
    """Each test works in a folder of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_in_folder(self, *command, **variables):
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, errors="replace", check=False
        )

    def kiln(self, *arguments, **variables):
        return self.run_in_folder(os.environ["KILN"], *arguments, **variables)

    def explain(self, *arguments, **variables):
        done = self.kiln("explain", *arguments, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def dump(self, program):
        """Gives each kernel's .kir, by its name."""
        done = self.run_in_folder(os.environ[program], KILN_DUMP="dump", KILN_DEVICE="cpu")
        self.assertEqual(done.returncode, 0, done.stderr)
        return {path.name.rpartition("-")[0]: path for path in (self.folder / "dump").glob("*.kir")}

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())

    def blocks_of(self, page):
        text = (self.folder / page).read_text()
        found = re.findall(r'<script type="application/json" id="([\w-]+)">(.*?)</script>', text)
        return {name: json.loads(contents) for name, contents in found}


def line_with(path, text):
    (number,) = (number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)
    return number
