"""KILN_DEBUG_INFO, as gdb and perf meet it."""

import os
import re
import shutil
import unittest
from pathlib import Path

from commands import PROJECT, InFolder, line_with

LINE = line_with(PROJECT / "examples/transpose.cpp", "= tile[x * *pitch + y]")


@unittest.skipUnless(shutil.which("gdb"), "it needs gdb")
class Debugger(InFolder):
    def stop_in_kernel(self, **variables):
        commands = "set breakpoint pending on", f"break transpose.cpp:{LINE}", "run", "print/x $pc", "info inferiors"
        options = [word for command in commands for word in ("-ex", command)]
        settings = {"KILN_DEVICE": "cpu", "KILN_CACHE": "on", "KILN_CACHE_DIR": "cache", "DEBUGINFOD_URLS": ""}
        return self.run_in_folder(
            "gdb", "-nx", "-batch", *options, os.environ["TRANSPOSE"], **settings, **variables
        ).stdout

    def test_kernels_show_by_line_and_by_name_when_asked(self):
        # The first run fills the disk cache without lines, and the third finds the second's kernels there.
        self.assertIn("exited normally", self.stop_in_kernel())
        for _ in range(2):
            log = self.stop_in_kernel(KILN_DEBUG_INFO="1")
            self.assertRegex(log, rf"Breakpoint 1\S*, .*kiln_tiled.* at \S*transpose\.cpp:{LINE}\n")
            address = int(re.search(r"\$1 = (0x\w+)", log)[1], 16)
            process = re.search(r"process (\d+)", log)[1]
            perf_map = Path(f"/tmp/perf-{process}.map")
            rows = [row.split() for row in perf_map.read_text().splitlines()]
            perf_map.unlink()
            names = [name for start, size, name in rows if 0 <= address - int(start, 16) < int(size, 16)]
            self.assertEqual(names, ["kiln_tiled.interior"])


unittest.main()
