import os
import re
import unittest

from commands import PROJECT, InFolder


def annotated(target):
    lines = (PROJECT / "tests/explain/kernels.cpp").read_text().splitlines()
    notes = ((number, re.search(rf"// (?:.*; )?{target}: ([^;]+)", line)) for number, line in enumerate(lines, 1))
    return {(number, kind) for number, note in notes if note for kind in note[1].split(", ")}


class Remarks(InFolder):
    def explain(self, *arguments, **variables):
        return super().explain(*arguments, "--all", **variables)

    def remarks(self, kernels, *options):
        found = set()
        for kernel in kernels:
            for line in self.explain(kernel, *options).splitlines():
                if heading := re.match(r"\S*kernels\.cpp:(\d+):", line):
                    number = int(heading[1])
                elif remark := re.match(r"  ([a-z]+(?: [a-z]+)?): ", line):
                    found.add((number, remark[1]))
        return found

    def test_each_line_gets_the_remarks_that_its_comment_lists(self):
        kernels = self.dump("KERNELS").values()
        self.assertEqual(len(kernels), 11)
        self.assertEqual(self.remarks(kernels, "--target", "cuda"), annotated("cuda"))
        self.assertEqual(self.remarks(kernels, "--target", "cpu", "--arch", "x86-64-v3"), annotated("cpu"))

    def test_costs_follow_the_hardware(self):
        kernels = self.dump("KERNELS")
        strides = self.explain(kernels["strides"], "--target", "nvptx,amdgpu")
        self.assertRegex(strides, r"8 bytes apart .* 8 segments of 32 bytes, not 4 \[nvptx\]")
        self.assertRegex(strides, r"400 bytes apart .* 64 segments of 64 bytes, not 4 \[amdgpu\]")
        banks = self.explain(kernels["banks"], "--target", "spirv")
        self.assertEqual(re.findall(r"(\d+) bytes apart .* takes (\d+) turns", banks), [("128", "32"), ("16", "2")])
        self.assertIn("in 1 of 8 planes", self.explain(kernels["branches"], "--target", "spirv"))
        wide = self.explain(kernels["indirect"], "--target", "cpu", "--arch", "x86-64-v4")
        self.assertIn("a scatter instruction", wide)

    def test_a_native_scan_of_known_values_is_not_data(self):
        report = self.explain(self.dump("KERNELS")["exchanges"], "--target", "spirv")
        self.assertEqual(report.count("comes from data"), 1)

    def conflicts(self, element, *lines):
        """Of stores to shared memory. Each line has the strides of its own."""
        body = "".join(
            f"%s{n}: u32 = constant {n}\n%i{n}: u32 = mul %i, %s{n}\nstore @tile[%i{n}], %x  at 0:{line}\n"
            for line, strides in enumerate(lines, 1)
            for n in strides
        )
        self.write(
            "k.kir",
            f'kir 1\nkernel "k"\ncube_dim 32 1 1\nfile 0 "k.cpp"\n@data = buffer {element}\n'
            f"@tile = shared {element}[1024]\nbody {{\n%i: u32 = unit_pos\n%x: {element} = load @data[%i]\n{body}"
            f"sync_cube\n%y: {element} = load @tile[%i]\nstore @data[%i], %y\nreturn\n}}\n",
        )
        report = self.explain("k.kir", "--target", "spirv")
        return re.findall(r"bank conflict: units are (.*) in the store .* takes (\d+) turns", report)

    def test_a_line_has_only_its_worst_conflict(self):
        self.assertEqual(self.conflicts("f32", [2, 16, 4], [8]), [("64 bytes apart", "16"), ("32 bytes apart", "8")])

    def test_wide_lines_conflict_though_they_are_neighbours(self):
        self.assertEqual(self.conflicts("f32x8", [1]), [("32 bytes apart", "2")])


def hungry(values, shared):
    """Keeps many values alive at once, in cubes of 1,024 units."""
    loads = "".join(
        f"%k{n}: u32 = constant {n * 4096}\n%i{n}: u32 = add %i, %k{n}\n%x{n}: f32 = load @data[%i{n}]\n"
        for n in range(values)
    )
    stores = "".join(f"store @data[%i{n}], %x{values - 1 - n}\n" for n in range(values))
    return (
        f'kir 1\nkernel "hungry"\ncube_dim 1024 1 1\nbounds unchecked\n@data = buffer f32\n@s = shared f32[{shared}]\n'
        f"body {{\n%i: u32 = absolute_pos\n{loads}{stores}store @s[%i], %x0\nsync_cube\n"
        "%y: f32 = load @s[%i0]\nstore @data[%i], %y\nreturn\n}\n"
    )


class Resources(InFolder):
    def figures(self, kernel, target, *options):
        self.write("k.kir", kernel)
        report = self.explain("k.kir", "--target", target, *options).partition(f"\n{target} for ")[2]
        return dict(re.findall(r"^  (.+?)  +(.*)$", report, re.MULTILINE))

    def test_nvidia_figures_are_those_of_ptxas(self):
        figures = self.figures(hungry(100, 1024), "nvptx")
        usual = "--assume-exclusive", "--assume-aligned", "--assume-small"
        self.assertEqual(self.kiln("compile", "k.kir", "--target", "nvptx", *usual, "-o", "k.ptx").returncode, 0)
        report = self.run_in_folder(os.environ["PTXAS"], "-v", "-arch=sm_80", "k.ptx").stderr
        stack, stored, loaded, registers = re.search(
            r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads\n.*Used (\d+)", report
        ).groups()
        self.assertGreater(int(stored), 0)
        self.assertEqual(figures["registers"], registers)
        self.assertEqual(figures["spills"], f"{stored} bytes stored, {loaded} loaded")
        self.assertEqual(figures["local memory"], f"{stack} bytes")
        self.assertEqual(figures["occupancy"], "50%: 32 of 64 planes on a multiprocessor, limited by registers")

    def test_occupancy_follows_shared_memory_and_the_architecture(self):
        # An sm_80 has 164 KiB and holds 2,048 units; an sm_86 holds 1,536.
        self.assertRegex(self.figures(hungry(1, 20_000), "cuda")["occupancy"], "^100%")
        self.assertRegex(self.figures(hungry(1, 21_000), "cuda")["occupancy"], "^50%.* shared memory$")
        self.assertRegex(self.figures(hungry(1, 1024), "cuda", "--arch", "sm_86")["occupancy"], "^66%: 32 of 48")

    def test_spills_show_on_the_other_targets(self):
        for target in "hip", "amdgpu", "cpu":
            with self.subTest(target):
                self.assertRegex(self.figures(hungry(200, 1024), target)["spills"], "^[1-9]")
        for target in "hip", "amdgpu":
            with self.subTest(target):
                figures = self.figures(hungry(1, 1024), target)
                self.assertEqual(figures["spills"], "0 vector, 0 scalar")
                self.assertEqual(figures["shared memory"], "4096 bytes")
                self.assertEqual(figures["occupancy"], "8 planes on a SIMD")


unittest.main()
