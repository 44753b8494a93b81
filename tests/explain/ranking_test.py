"""The order of the remarks, on the kernels of planted.cpp."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import PROJECT, InFolder, line_with

SOURCE = PROJECT / "tests/explain/planted.cpp"
PLANTED = {
    note[1]: (number, note[2])
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (note := re.search(r";?  // (\w+): ([a-z ]+)$", line))
}
SLOW = ["ticket", "retry", "lookup", "columns", "division", "power", "straggler"]


def ranked(report):
    """The line, the share and the first remark's kind, for each line of a report."""
    found = re.findall(r"^\S*planted\.cpp:(\d+):.*\n  \D*(\d+)% of the time.*\n  ([a-z ]+): ", report, re.MULTILINE)
    return [(int(line), int(share), kind) for line, share, kind in found]


class Recorded(InFolder):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        variables = {"KILN_RECORD": str(folder), "KILN_DUMP": str(folder)}
        subprocess.run([os.environ["PLANTED"]], env=os.environ | variables, check=True)
        cls.recordings = {path.name.rpartition("-")[0]: path for path in folder.glob("*.krec")}
        cls.texts = {path.name.rpartition("-")[0]: path for path in folder.glob("*.kir")}

    def assert_planted_is_first(self, name, report):
        self.assertEqual([(line, kind) for line, _, kind in ranked(report)[:1]], [PLANTED[name]], report)

    def estimate(self, name, *options):
        return self.explain(self.recordings[name], "--estimate", *options)

    def sample(self, name):
        """A busy machine may give the kernel too little time, but it does not move the kernel's time to other lines."""
        for seconds in "0.3", "3":
            report = self.explain(self.recordings[name], "--target", "cpu", "--time", seconds)
            if re.search(r"ranked by \d{3,} samples", report):
                break
        self.assertRegex(report, r"ranked by \d+ samples")
        return report


class Ranking(Recorded):
    def test_samples_find_the_planted_cause(self):
        for name in [*SLOW, "in_place", "first_cube"]:
            with self.subTest(name):
                self.assert_planted_is_first(name, self.sample(name))

    def test_the_estimate_finds_the_planted_cause(self):
        for name in SLOW:
            for target in ["cpu", "--arch", "x86-64-v3"], ["cpu", "--arch", "x86-64-v4"], ["spirv"], ["amdgpu"]:
                with self.subTest(name=name, target=target):
                    self.assert_planted_is_first(name, self.estimate(name, "--target", *target))

    def test_the_estimate_needs_no_recording(self):
        for name in "ticket", "lookup", "columns", "division", "power":
            for target in ["cpu", "--arch", "x86-64-v3"], ["spirv"]:
                with self.subTest(name=name, target=target):
                    self.assert_planted_is_first(name, self.explain(self.texts[name], "--target", *target))

    def test_a_loop_down_a_column_is_slow_only_on_the_cpu(self):
        self.assert_planted_is_first("column_sums", self.estimate("column_sums", "--target", "cpu"))
        self.assertIn("No remarks.", self.estimate("column_sums", "--target", "spirv"))

    def test_a_hot_line_with_no_known_cause_has_its_share(self):
        report = self.sample("polynomial")
        self.assert_planted_is_first("polynomial", report)
        self.assertGreater(ranked(report)[0][1], 50)

    def test_trivial_remarks_are_shown_only_on_request(self):
        for name in "polynomial", "total":
            report = self.estimate(name, "--target", "cpu,nvptx,spirv", "--arch", "x86-64-v3")
            self.assertEqual(report.count("No remarks."), 2, report)
            self.assertIn("--all shows", report)
        report = self.estimate("division", "--target", "spirv", "--all")
        shares = [share for _, share, _ in ranked(report)]
        self.assertGreater(len(shares), 2)
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertNotIn("--all shows", report)

    def test_recovery_from_an_overflow_is_taken_to_be_rare(self):
        self.assertNotIn("divergent", self.estimate("reduce", "--target", "cpu,spirv"))

    def test_the_library_s_remarks_are_on_the_user_s_call(self):
        for name in "noise", "map", "total":
            report = self.estimate(name, "--target", "spirv", "--all", "-o", "k.html")
            self.assertNotIn(".hpp", report)
            shown = [file["path"] for file in self.blocks_of("k.html")["kernel"]["files"] if file["lines"]]
            self.assertEqual([Path(path).name for path in shown], ["planted.cpp"])
            if name in PLANTED:
                self.assert_planted_is_first(name, report)
        self.assertIn(line_with(SOURCE, "cube_reduce"), [line for line, _, _ in ranked(report)])

    def test_sampling_leaves_no_files(self):
        variables = {"KILN_RECORD": "records", "KILN_DUMP": "dump", "KILN_CACHE": "on", "KILN_CACHE_DIR": "cache"}
        self.explain(self.recordings["power"], "--target", "cpu", "--time", "0.05", **variables)
        self.assertEqual([path for path in self.folder.rglob("*") if path.is_file()], [])

    def test_another_processor_is_estimated(self):
        report = self.explain(self.recordings["power"], "--target", "cpu", "--arch", "aarch64")
        self.assertRegex(report, "ranked by estimated cost, since the launch could not be sampled: .* cannot run code")
        self.assert_planted_is_first("power", report)

    def test_bad_options_are_refused(self):
        for options in ["--time", "0"], ["--time", "nan"], ["--time", "1", "--estimate"]:
            self.assertEqual(self.kiln("explain", self.recordings["power"], *options).returncode, 2)


class Compiling(Recorded):
    def test_a_recording_is_compiled_for_its_buffers(self):
        usual = "--assume-exclusive", "--assume-aligned", "--assume-small"
        for target in "cpu", "hip":
            recorded = self.kiln("compile", self.recordings["power"], "--target", target)
            self.assertEqual(recorded.returncode, 0, recorded.stderr)
            self.assertEqual(
                recorded.stdout, self.kiln("compile", self.texts["power"], "--target", target, *usual).stdout
            )
            self.assertNotEqual(recorded.stdout, self.kiln("compile", self.texts["power"], "--target", target).stdout)
        self.assertEqual(self.kiln("compile", self.recordings["power"], "--target", "cpu", usual[0]).returncode, 2)
        self.assertEqual(self.kiln("opt", self.recordings["power"]).stdout, self.texts["power"].read_text())

    def test_a_released_recording_opens(self):
        released = PROJECT / "tests/measure/fixtures/version1.krec"
        self.assertEqual(
            self.kiln("compile", released, "--target", "cpu", "--emit", "library", "-o", "k.o").returncode, 0
        )
        self.assertIn("Remarks for cpu", self.explain(released, "--target", "cpu", "--time", "0.05"))


class Unruly(InFolder):
    """The kernels of unruly.cpp are well behaved only on the interpreter that records them."""

    def report(self, name):
        done = self.run_in_folder(os.environ["UNRULY"], KILN_RECORD=".")
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.explain(*self.folder.glob(f"{name}-*.krec"), "--target", "cpu", "--time", "0.2")

    def test_a_kernel_that_crashes_is_estimated(self):
        self.assertIn("could not be sampled: it crashed (Segmentation fault)", self.report("crashes"))

    def test_a_kernel_that_never_ends_is_cut_short(self):
        self.assertRegex(self.report("never_ends"), "samples of the start of a launch|too few samples")

    def test_a_kernel_s_own_output_is_not_shown(self):
        self.assertNotIn("unit 0 here", self.report("prints"))


unittest.main()
