"""From the DSL to Python."""

import importlib
import os
import shutil
import sys
import unittest

import numpy as np
from packages import WithPackages

ROWS = 'kir 1\nkernel "rows"\ncube_dim 32 1 1\n@x = buffer u32\n@s = shared u32[{}]\nbody {{\n{}\nreturn\n}}\n'
USE = "%i: u32 = unit_pos\n%a: u32 = load @x[%i]\nstore @s[%a], %i\nsync_cube\n%b: u32 = load @s[%i]\nstore @x[%i], %b"


class Export(WithPackages):
    def export(self):
        done = self.run_in_folder(os.environ["KERNELS"], KILN_DUMP="dump")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.package("export", *(self.folder / "dump").glob("*.kir"), "-o", "My_Kernels")
        shutil.rmtree(self.folder / "dump")
        return [line.split() for line in done.stdout.splitlines()]

    def test_a_kernel_gives_kiln_s_own_results_in_python(self):
        smoothed, mixed, summed = self.export()
        self.package("check", "My_Kernels")
        self.package("build", "My_Kernels", "--backend", "cpu")
        (variant,) = (self.folder / "My_Kernels/build").iterdir()
        self.assertNotIn("kiln", self.run_in_folder("ldd", *variant.glob("*.so")).stdout)
        sys.path.insert(0, str(variant))
        module = importlib.import_module("my_kernels")
        self.assertEqual(module.CUBE_DIMS["smooth"], (64, 1, 1))

        ramp = np.arange(1000, dtype=np.float32) / 512
        apart, in_place = np.zeros_like(ramp), ramp.copy()
        module.smooth(apart, ramp, 0.3, 0.1, cubes=16)
        module.smooth(in_place, in_place, 0.3, 0.1, cubes=(16, 1))
        for result in apart, in_place:
            np.testing.assert_array_equal(result, np.array(smoothed, np.float32))
        many = np.resize(ramp[:960], 1 << 22)
        module.smooth(many, many, 0.3, 0.1, cubes=many.size // 64)
        np.testing.assert_array_equal(many, np.resize(apart[:960], many.size))

        for offset in 0, 1:
            data = np.zeros(1001, np.uint32)[offset:][:1000]
            data[:] = range(1000)
            module.lambda_(data, 0xFEDCBA9876543210, -3, True, cubes=4)
            np.testing.assert_array_equal(data, np.array(mixed, np.uint32))

        sums = np.zeros(25, np.float32)
        module.row_sums(sums, ramp.reshape(40, 25).T, cubes=1)
        np.testing.assert_array_equal(sums, np.array(summed, np.float32))
        self.check_refusals(module, ramp, data)

    def check_refusals(self, module, ramp, data):
        out = np.zeros_like(ramp)
        frozen = np.zeros_like(ramp)
        frozen.flags.writeable = False
        for message, call in {
            "smooth: arg2: .* float32, not float64": lambda: module.smooth(out, np.zeros(4), 1, 1, cubes=1),
            "arg2: it must be contiguous": lambda: module.smooth(out, ramp[::2], 1, 1, cubes=1),
            "arg1: .* read-only": lambda: module.smooth(frozen, ramp, 1, 1, cubes=1),
            "cubes: .* negative": lambda: module.smooth(out, ramp, 1, 1, cubes=-1),
            "cubes: .* 32-bit positions": lambda: module.smooth(out, ramp, 1, 1, cubes=1 << 27),
            "must be a multiple of 4": lambda: module.lambda_(data[:6], 0, 0, False, cubes=1),
            "arg3: 128 is not from -128 to 127": lambda: module.lambda_(data, 0, 128, False, cubes=1),
            "must have 2 dimensions, not 1": lambda: module.row_sums(out, ramp, cubes=1),
            "must not be negative": lambda: module.row_sums(out, ramp.reshape(40, 25)[::-1], cubes=1),
        }.items():
            self.assertRaisesRegex((TypeError, ValueError), message, call)
        self.assertFalse(out.any())

    def test_the_same_package_compiles_and_links_for_cuda(self):
        self.export()
        self.package("build", "My_Kernels", "--backend", "cuda", "--arch", "7.5,9.0+PTX")
        (variant,) = (self.folder / "My_Kernels/build").glob("tvm-ffi*-cu1*")
        sys.path.insert(0, str(variant))
        sys.modules.pop("my_kernels", None)
        sys.modules.pop("my_kernels._ops", None)
        smooth = importlib.import_module("my_kernels").smooth
        host = np.zeros(4, np.float32)
        self.assertRaisesRegex(ValueError, "arg1: it must be on a CUDA GPU", smooth, host, host, 1, 1, cubes=1)

    def test_nothing_is_overwritten_unasked(self):
        self.write("k.kir", ROWS.format(32, USE))
        self.make("out", {"README.md": "mine", "other.txt": "mine"})
        self.assertIn("README.md exists", self.refusal("export", "k.kir", "-o", "out", "--backend", "cuda"))
        self.assertEqual({path.name for path in (self.folder / "out").iterdir()}, {"README.md", "other.txt"})
        self.package("export", "k.kir", "-o", "out", "--backend", "cuda", "--force")
        self.assertIn("`rows(x, cubes=…)`", (self.folder / "out/README.md").read_text())
        self.assertEqual((self.folder / "out/other.txt").read_text(), "mine")

    def test_what_cannot_be_exported_writes_nothing(self):
        self.write("k.kir", ROWS.format(32, USE))
        self.write("prints.kir", ROWS.format(32, 'print "hello"'))
        self.write("large.kir", ROWS.format(30_000, USE))
        self.write("larger.kir", ROWS.format(50_000, USE))
        self.assertIn("has that name too", self.refusal("export", "k.kir", "k.kir", "-o", "out"))
        self.assertIn("prints.kir:7:1: ", self.refusal("export", "prints.kir", "-o", "out"))
        self.assertIn("--backend can leave cuda out", self.refusal("export", "larger.kir", "-o", "out"))
        self.assertFalse((self.folder / "out").exists())
        self.package("export", "large.kir", "-o", "out", "--backend", "cuda,rocm")
        manifest = (self.folder / "out/build.toml").read_text()
        self.assertIn('rocm-archs = [ "gfx950" ]', manifest)
        self.assertRegex(manifest, r'cuda-capabilities = \[\s*"8.0"')


unittest.main()
