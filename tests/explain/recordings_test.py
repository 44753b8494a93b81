"""What `kiln explain` takes from a recording of launches.cpp."""

import os
import unittest

from commands import InFolder


class Recordings(InFolder):
    def setUp(self):
        super().setUp()
        done = self.run_in_folder(os.environ["LAUNCHES"], KILN_RECORD=".")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.paths = {path.name.rpartition("-")[0]: path for path in self.folder.glob("*.krec")}

    def report(self, name, target="spirv"):
        return self.explain(self.paths[name], "--target", target, "--all")

    def test_the_grid_and_the_lengths_are_the_recorded_ones(self):
        self.assertNotIn("uncoalesced", self.report("one_cube"))
        self.assertIn("units are 20 bytes apart", self.report("five_cubes"))
        self.assertIn("units are 12 bytes apart", self.report("by_length"))
        self.assertNotIn("divergent", self.report("grid_stride"))

    def test_remarks_name_arguments(self):
        report = self.report("named")
        self.assertIn("the store to argument 3 is still checked", report)
        self.assertIn("the load from buffer @2 of argument 2 is still checked", report)
        self.assertIn("div of u32 by a run-time value from argument 1 takes", report)

    def test_a_small_cube_is_blamed_for_an_emulated_product(self):
        report = self.report("small_cube", "nvptx")
        self.assertRegex(report, "emulated: matrix_multiply_add .*, since .* plane of 32 units and the cube has 8\n")
        self.assertIn("recorded with planes of 8 units, and they have 32 here", report)
        self.assertNotIn("matrix_multiply_add", self.report("whole_plane", "nvptx"))
        self.assertNotIn("since matrix instructions", self.report("small_cube"))
        self.assertNotIn("recorded with planes", self.report("named"))

    def test_a_recording_is_known_by_its_contents(self):
        self.write("launch.kir", self.paths["five_cubes"].read_bytes())
        self.assertIn("20 bytes apart", self.explain("launch.kir", "--target", "spirv"))
        piped = self.run_in_folder("sh", "-c", 'cat launch.kir | "$KILN" explain /dev/stdin --target spirv')
        self.assertIn("20 bytes apart", piped.stdout)
        self.write("cut.krec", self.paths["five_cubes"].read_bytes()[:3])
        self.assertIn("cut off after 3 bytes", self.kiln("explain", "cut.krec").stderr)


unittest.main()
