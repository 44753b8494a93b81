"""docs/transpose.md quotes the example and `kiln explain`."""

import os
import re
import unittest

from commands import PROJECT, InFolder

BLOCKS = re.findall(r"```text\n(.*?)```", (PROJECT / "docs/transpose.md").read_text(), re.DOTALL)


def hazards(text):
    """The remarks that the guide must not leave out."""
    return [line for line in text.splitlines() if re.match(r"  [a-z ]+: ", line) and "bounds check" not in line]


class Guide(InFolder):
    def test_the_code_is_the_example_s(self):
        example = (PROJECT / "examples/transpose.cpp").read_text().splitlines()
        quoted = [line for block in BLOCKS if not block.startswith("$") for line in block.splitlines()]
        self.assertGreater(len(quoted), 5)
        self.assertEqual([line for line in quoted if line not in example], [])

    def test_the_remarks_are_what_the_command_prints(self):
        done = self.run_in_folder(os.environ["TRANSPOSE"], KILN_RECORD="launches", KILN_DEVICE="cpu")
        self.assertEqual(done.returncode, 0, done.stderr)
        runs = [block.splitlines() for block in BLOCKS if block.startswith("$ kiln explain")]
        self.assertEqual(len(runs), 3)
        for command, *quoted in runs:
            pattern, *options = command.split()[3:]
            printed = self.explain(*self.folder.glob(pattern), *options, "--source-dir", PROJECT)
            for line in quoted:
                self.assertIn(line + "\n", printed)
            self.assertEqual(hazards(printed), hazards("\n".join(quoted)))


unittest.main()
