"""Runs each pass alone through `kiln opt`, and compares its output with the file that has the pass's name.

A file holds cases like this one, with a blank line between them:

    // What the case shows.
    == before --target cpu
    @out = buffer u32
    %i: u32 = unit_pos x
    store @out[%i], %i
    == after
    ...

A kernel is written without `body { ... return }`, and without the lines of HEADER unless it differs from them. In place
of `== after` and the exact output, a case may end in `== unchanged`, or in `== has` and `== lacks`, each followed by
phrases, one on each line. A `--pass` among the options runs ahead of the file's own pass.

KILN_UPDATE_EXPECTED=1 rewrites each `== after` from the actual output. Read the diff before you commit it.
"""

import difflib
import os
import re
import unittest
from pathlib import Path

from commands import InFolder

FILES = sorted(Path(__file__).parent.glob("*/*.txt"))
UPDATES = os.environ.get("KILN_UPDATE_EXPECTED") == "1"
# A kernel is unchecked unless it says otherwise, so that bounds checks do not bury what a later pass does.
HEADER = ["kir 2", 'kernel "k"', "cube_dim 64 1 1", "math standard", "bounds unchecked"]
HEADER_BY_WORD = {line.split()[0]: line for line in HEADER}
CASE = re.compile(r"(?://.*\n)+== before(?P<options>.*)\n(?P<before>(?:(?!==).+\n)+)(?P<checks>(?:.+\n)+)")


def whole(short):
    header, resources, body = dict(HEADER_BY_WORD), [], []
    for line in short.splitlines():
        if (word := line.split()[0]) in header:
            header[word] = line
        else:
            (resources if line.startswith("@") else body).append(line)
    return "\n".join([*header.values(), *resources, "body {", *body, "return", "}\n"])


def shortened(text):
    head, body = text.removesuffix("  return\n}\n").split("body {\n")
    lines = [line for line in head.splitlines() if line and line not in HEADER]
    return "".join(line.removeprefix("  ") + "\n" for line in lines + body.splitlines())


def canonical(short):
    """Names each value after what computes it, and sorts each run of them.

    C++ evaluates a call's arguments in any order, so two builds of kiln may emit the same values in different orders.
    """
    names, lines, run = {}, [], []
    for line in short.splitlines():
        if value := re.fullmatch(r" *(%\d+)(: \w+ = [^{]*)", line):
            formula = re.sub(r"%\d+", lambda use: names[use[0]], value[2])
            names[value[1]] = f"{len(lines)}:{hash(formula)}"
            run.append(formula)
        else:
            place = len(lines)
            for slot, bound in enumerate(re.findall(r"%\d+(?=:)", line)):
                names[bound] = f"{place}.{slot}"
            lines.append((sorted(run), re.sub(r"%\d+", lambda use: names[use[0]], line)))
            run = []
    return lines, sorted(run)


class WithOpt(InFolder):
    def opt(self, *arguments):
        done = self.kiln("opt", *arguments, KILN_VERIFY="1")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class Passes(WithOpt):
    def assert_same(self, expected, actual):
        if canonical(expected) != canonical(actual):
            diff = difflib.unified_diff(expected.splitlines(), actual.splitlines(), "expected", "actual", lineterm="")
            self.fail("\n".join(["the output differs", *diff]))

    def check_case(self, name, case):
        """Gives the case's text as it is to be kept."""
        self.write("k.kir", whole(case["before"]))
        actual = shortened(self.opt("k.kir", *case["options"].split(), "--pass", name))
        stray, *sections = re.split(r"^== (.*)\n", case["checks"], flags=re.MULTILINE)
        checks = dict(zip(sections[::2], sections[1::2], strict=True))
        self.assertIn((stray, sections[::2]), [("", kinds) for kinds in (["after"], ["unchanged"], ["has", "lacks"])])
        if "unchanged" in checks:
            self.assert_same(shortened(self.opt("k.kir")), actual)
        elif "after" not in checks:
            for kind, phrases in checks.items():
                for phrase in phrases.splitlines():
                    is_there = re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", actual) is not None
                    self.assertEqual(is_there, kind == "has", f"expected output that {kind} `{phrase}`:\n{actual}")
        elif UPDATES and canonical(checks["after"]) != canonical(actual):
            return f"{case[0].removesuffix(case['checks'])}== after\n{actual}"
        else:
            self.assert_same(checks["after"], actual)
        return case[0]

    def test_each_case(self):
        for path in FILES:
            text = path.read_text()
            kept = [part.rstrip("\n") + "\n" for part in text.split("\n\n")]
            line = 1
            for index, part in enumerate(kept):
                with self.subTest(f"{path}:{line}"):
                    case = CASE.fullmatch(part)
                    self.assertTrue(case, "a case is a comment, `== before`, a kernel and what to expect")
                    kept[index] = self.check_case(path.stem, case)
                line += part.count("\n") + 1
            if UPDATES and "\n".join(kept) != text:
                path.write_text("\n".join(kept))

    def test_every_pass_has_a_file(self):
        targets = re.search(r"--target TEXT:\{(.+)\}", self.opt("--help"))[1].split(",")
        names = {name for target in targets for name in re.findall(r"(?m)^\w+", self.opt("--list", "--target", target))}
        self.assertCountEqual(names, [path.stem for path in FILES])


class Command(WithOpt):
    KERNEL = whole(
        "@out = buffer u32\n%i: u32 = unit_pos x\n%zero: u32 = constant 0\n%j: u32 = add %i, %zero\nstore @out[%j], %i"
    )

    def setUp(self):
        super().setUp()
        self.write("k.kir", self.KERNEL)

    def assert_refused(self, status, message, *arguments):
        done = self.kiln("opt", *arguments)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, message)

    def test_passes_run_in_the_order_given(self):
        # The zero is dead only once the sum has been folded.
        swept = self.opt("k.kir", "--pass", "simplify", "--pass", "eliminate_dead_code")
        self.assertNotIn("constant", swept)
        self.assertEqual(self.opt("--pass", "simplify,eliminate_dead_code", "k.kir"), swept)
        self.assertIn("constant", self.opt("k.kir", "--pass", "eliminate_dead_code", "--pass", "simplify"))

    def test_a_prerequisite_runs_first(self):
        self.write("k.kir", whole("bounds checked\n@out = buffer u32\n%i: u32 = absolute_pos\nstore @out[%i], %i"))
        self.assertNotIn("absolute_pos", self.opt("k.kir", "--pass", "insert_bounds_checks"))

    def test_the_output_file_can_be_read_again(self):
        expected = self.opt("k.kir", "--pass", "simplify")
        self.assertEqual(self.opt("k.kir", "--pass", "simplify", "-o", "out.kir"), "")
        self.assertEqual((self.folder / "out.kir").read_text(), expected)
        self.assertEqual(self.opt("out.kir"), expected)

    def test_the_input_is_not_replaced(self):
        self.assert_refused(2, "the input file", "k.kir", "-o", "./k.kir")
        self.assertEqual((self.folder / "k.kir").read_text(), self.KERNEL)

    def test_an_unknown_name_is_refused_with_the_known_ones(self):
        self.assert_refused(2, 'no pass "simplfy".* simplify,', "k.kir", "--pass", "simplfy")
        self.assert_refused(2, 'wgsl has no pass "sink_tails"', "k.kir", "--pass", "sink_tails", "--target", "wgsl")
        self.assert_refused(2, "abacus.*cuda", "k.kir", "--target", "abacus")

    def test_a_missing_file_is_refused(self):
        self.assert_refused(2, "FILE is required", "--pass", "simplify")
        self.assert_refused(1, "absent.kir", "absent.kir", "--pass", "simplify")

    def test_a_malformed_file_is_refused_with_its_place_and_nothing_is_written(self):
        for text, place in ("", "1:1"), (self.KERNEL.replace("add", "plus"), "10:11"), (self.KERNEL[:-2], r"\d+:\d+"):
            self.write("k.kir", text)
            self.assert_refused(1, rf"k\.kir:{place}: ", "k.kir", "--pass", "simplify", "-o", "out.kir")
            self.assertFalse((self.folder / "out.kir").exists())

    def test_the_output_is_the_same_however_the_file_was_saved(self):
        expected = self.opt("k.kir", "--pass", "simplify")
        windows = self.KERNEL.replace("\n", "\r\n")
        for text in "\ufeff" + self.KERNEL, windows, "\ufeff" + windows:
            self.write("k.kir", text)
            self.opt("k.kir", "--pass", "simplify", "-o", "out.kir")
            self.assertEqual((self.folder / "out.kir").read_bytes(), expected.encode())


if __name__ == "__main__":
    unittest.main()
