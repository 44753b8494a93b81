"""Runs program.cpp under KILN_TRACE on KILN_DEVICE, and reads what it wrote."""

import collections
import itertools
import json
import os
import subprocess
import sys
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path
from typing import Any

DEVICE = os.environ["KILN_DEVICE"]
IS_ON_HOST = DEVICE in ("cpu", "interp")
HOSTILE = '../<b>&"\\\n\x1b\ufffd größe]]>'


class Trace:
    def __init__(self, path: Path) -> None:
        self.json = json.loads(path.read_text(encoding="utf-8"), parse_float=Decimal)
        events = self.json["traceEvents"]
        self.spans = [event for event in events if event["ph"] == "X"]
        self.tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        self.summary = {row["name"]: row for row in self.json["summary"]}

    def counts(self, category: str) -> dict[tuple[str, str], int]:
        """By track, without its thread, and name."""
        spans = [span for span in self.spans if span["cat"].split(",")[0] == category]
        return collections.Counter((self.tracks[span["tid"]].split(" (")[0], span["name"]) for span in spans)

    def overlapping(self) -> list[Any]:
        ordered = sorted(self.spans, key=lambda span: (span["tid"], span["ts"]))
        return [b for a, b in itertools.pairwise(ordered) if a["tid"] == b["tid"] and a["ts"] + a["dur"] > b["ts"]]


class TraceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "trace.json"

    def run_program(self, job: str, status: int = 0, **settings: str) -> str:
        environment = os.environ | {"KILN_TRACE": self.file.name} | settings
        result = subprocess.run(
            [os.environ["PROGRAM"], job], env=environment, cwd=self.folder, stderr=subprocess.PIPE, check=False
        )
        errors = result.stderr.decode()
        sys.stderr.write(errors)  # For the stand-in's and the validation layer's complaints.
        self.assertEqual(result.returncode, status)
        return errors

    def test_has_a_track_for_each_stream(self) -> None:
        table = self.run_program("streams", KILN_TRACE_WAIT="1")
        trace = Trace(self.file)
        launches = {("client", "first"): 1, ("client", HOSTILE): 1, ("stream 1", "first"): 3, ("stream 2", "first"): 1}
        self.assertEqual(trace.counts("launch"), launches)
        self.assertEqual(trace.counts("compile"), {("compiles", "first"): 1, ("compiles", HOSTILE): 1})
        copies = {("client", "uploads"): 1, ("stream 2", "copies"): 1, ("stream 2", "downloads"): 1}
        self.assertEqual(trace.counts("copy"), copies)
        self.assertEqual(trace.overlapping(), [])

        spans = [span for span in trace.spans if span["name"] == "first" and span["cat"] == "launch"]
        self.assertEqual([span["args"] for span in spans], 5 * [{"cubes": 4}])
        self.assertEqual(trace.summary["first"]["total_us"], sum(span["dur"] for span in spans))
        self.assertEqual(trace.summary["copies"]["bytes"], 64)
        self.assertRegex(table, rf's +5 .* 1 .* {DEVICE} +"first"\n')
        self.assertIn(r'"../<b>&\"\\\n\x1b\xff größe]]>"', table)

    def test_says_when_a_time_is_only_the_hosts(self) -> None:
        table = self.run_program("streams")
        trace = Trace(self.file)
        self.assertEqual(trace.summary["first"]["only_enqueued"], not IS_ON_HOST)
        self.assertEqual("KILN_TRACE_WAIT" in table, not IS_ON_HOST)
        self.assertEqual("(graph)" in trace.summary, not IS_ON_HOST)

    def test_has_every_kind_of_wait(self) -> None:
        self.run_program("waits")
        trace = Trace(self.file)
        # The client's are before the timed work, after it, and for its outcome.
        self.assertEqual(
            trace.counts("wait"), {("stream 1", "waits"): 1, ("stream 2", "waits"): 1, ("client", "waits"): 3}
        )
        self.assertEqual(trace.overlapping(), [])

    def test_keeps_threads_apart(self) -> None:
        self.run_program("threads")
        trace = Trace(self.file)
        tracks = collections.Counter(span["tid"] for span in trace.spans if span["cat"].startswith("launch"))
        self.assertEqual(list(tracks.values()), 4 * [50])
        self.assertEqual(trace.overlapping(), [])

    def test_has_the_work_that_was_pending_at_exit(self) -> None:
        self.run_program("exit")
        self.assertEqual(Trace(self.file).counts("launch"), {("stream 1", "first"): 100})

    @unittest.skipUnless(IS_ON_HOST, "a GPU's driver does not survive a fork")
    def test_a_child_writes_a_file_of_its_own(self) -> None:
        self.run_program("forks")
        (child,) = self.folder.glob("trace.*.json")
        self.assertEqual(list(Trace(self.file).summary), ["parent"])
        self.assertEqual(list(Trace(child).summary), ["child"])
        self.run_program("forks", KILN_TRACE="rank-%p.json")
        self.assertEqual(len(list(self.folder.glob("rank-[0-9]*.json"))), 2)

    @unittest.skipUnless(DEVICE == "cpu", "the limit is the same everywhere")
    def test_only_counts_events_past_the_limit(self) -> None:
        table = self.run_program("flood", KILN_TRACE="/dev/null")
        self.assertRegex(table, r' 1000100 .*"empty"\nThe trace holds the first 1000000 events.* the 101 after them')

    def test_refuses_a_path_at_the_start(self) -> None:
        errors = self.run_program("streams", status=1, KILN_TRACE="missing/trace.json")
        self.assertRegex(errors, r"^KILN_TRACE: /.*/missing/trace.json: cannot write: No such file or directory$")


if __name__ == "__main__":
    unittest.main()
