"""What `kiln explain` reads and writes, without a browser."""

import os
import unittest

from commands import PROJECT, InFolder, line_with

SOURCE = """\
#include <kiln/kiln.hpp>
#define OPEN {

namespace outer::inner {

int unused() { return '}'; }

template <class T>
struct Holder : public Base<T> {
 public:
  Holder() : first_{1}, second_{R"x(}")x"} {}

  // Doubles, at 1'000 a second. Größe.
  T twice(T value = {}) const {
    /* } */ const char* text = "\\"}";
    return value + value;
  }

  int other() { return 1'000; }
};

constexpr Kernel kKernel{"k", [](Array<f32> data) {
  data[0] = Holder<f32>().twice(data[0]);
}};

}  // namespace outer::inner
"""
SHOWN = [13, 14, 15, 16, 17, 22, 23, 24]
MATRIX = "  %m: f32 = matrix accumulator 16 16\n  %o: u32 = constant 0\n  matrix_store @data %m, %o, %o, %o, %o\n"


def kernel(name="k", path="k.cpp", shared=1):
    return f"""kir 1
kernel "{name}"
cube_dim 64 1 1
file 0 "{path}"
@data = buffer f32
@tile = shared f32[{shared}]  at 0:22
body {{
  %i: u32 = absolute_pos  at 0:23
  %x: f32 = load @data[%i]  at 0:23
  store @tile[%i], %x  at 0:23
  sync_cube  at 0:23
  %y: f32 = load @tile[%i]  at 0:23
  %z: f32 = add %y, %y  at 0:16
  store @data[%i], %z  at 0:23
  return
}}
"""


class Sources(InFolder):
    def file_on_page(self, *options):
        self.write("k.kir", kernel())
        self.explain("k.kir", "--target", "spirv", "-o", "k.html", *options)
        return self.blocks_of("k.html")["kernel"]["files"][0]

    def test_whole_functions_are_shown_however_the_file_was_saved(self):
        expected = [[number, SOURCE.splitlines()[number - 1]] for number in SHOWN]
        for text in SOURCE, SOURCE.replace("\n", "\r\n"), SOURCE.replace("\n", "\r"), "\ufeff" + SOURCE, SOURCE.strip():
            self.write("k.cpp", text)
            self.assertEqual(self.file_on_page(), {"path": "k.cpp", "problem": "", "lines": expected})
        self.write("k.cpp", SOURCE.encode("latin-1"))
        self.assertEqual([number for number, _ in self.file_on_page()["lines"]], SHOWN)

    def test_a_file_that_is_missing_or_changed_is_named(self):
        missing = self.file_on_page()
        self.assertIn("k.cpp was not found", missing["problem"])
        self.assertEqual(missing["lines"], [[16, ""], [22, ""], [23, ""]])
        self.write("k.cpp", "int main() {}\n")
        self.assertIn("k.cpp has no line 23", self.file_on_page()["problem"])
        self.write("k.cpp", SOURCE)
        os.utime(self.folder / "k.cpp", (2**32, 2**32))
        self.assertIn("k.cpp is newer than k.kir", self.file_on_page()["problem"])

    def test_a_folder_stands_for_the_start_of_a_path(self):
        (self.folder / "moved/src").mkdir(parents=True)
        self.write("moved/src/k.cpp", SOURCE)
        self.write("k.kir", kernel(path="/built/elsewhere/src/k.cpp"))
        report = self.explain("k.kir", "--target", "spirv", "--source-dir", "moved", "--all")
        self.assertIn("k.cpp:23: data[0] = ", report)

    def test_a_pipe_is_not_read(self):
        os.mkfifo(self.folder / "k.cpp")
        self.assertIn("was not found", self.file_on_page()["problem"])

    def test_a_handwritten_kernel_is_its_own_source(self):
        self.write("k.kir", "\n".join(line.partition("  at ")[0] for line in kernel().splitlines()))
        report = self.explain("k.kir", "--target", "spirv", "--all")
        self.assertRegex(report, r"k\.kir:9: %x: f32 = load @data\[%i\]\n.* of the time\n  bounds check")


class Listings(InFolder):
    def test_every_listing_leads_back_to_the_store(self):
        line = line_with(PROJECT / "examples/transpose.cpp", "out[x * size + y]")
        self.explain(self.dump("TRANSPOSE")["naive"], "--arch", "x86-64-v3", "-o", "k.html")
        blocks = self.blocks_of("k.html")
        stores = {
            "LLVM IR": "store ",
            "Assembly": "vmovss",
            "CUDA C++": "] = ",
            "PTX": "st.global",
            "SASS": "STG",
            "HIP C++": "] = ",
            "GCN": "global_store",
            "SPIR-V": "OpStore",
            "WGSL": "] = ",
            "OpenCL C": "] = ",
            "MSL": "] = ",
        }
        titles = {}
        for target in blocks["kernel"]["targets"]:
            titles[target["name"]] = [code["title"] for code in target["code"]]
            for code in target["code"]:
                listing = blocks[f"listing-{code['listing']}"]
                rows = list(zip(listing["text"].splitlines(), listing["places"], strict=True))
                self.assertTrue(any(stores[code["title"]] in text and place == line for text, place in rows), code)
                self.assertNotRegex(listing["text"], r"kiln_file_|\.loc\s|#line|OpLine|!dbg")
            for earlier, later in zip(target["passes"], target["passes"][1:], strict=False):
                if ":" not in later["name"]:
                    self.assertEqual(earlier["after"], later["before"])
        expected = {
            "cpu": ["LLVM IR", "Assembly"],
            "cuda": ["CUDA C++", "PTX", "SASS"],
            "nvptx": ["LLVM IR", "PTX", "SASS"],
            "hip": ["HIP C++", "GCN"],
            "amdgpu": ["LLVM IR", "GCN"],
            "spirv": ["SPIR-V"],
            "wgsl": ["WGSL"],
            "opencl": ["OpenCL C"],
            "msl": ["MSL"],
        }
        self.assertEqual({name: titles[name] for name in expected}, expected)

    def test_lines_leave_the_machine_code_as_it_is(self):
        for kir in self.dump("TRANSPOSE").values():
            code = []
            for options in [], ["--source-lines"]:
                self.kiln("compile", kir, "--target", "cpu", "--emit", "binary", "-o", "k.o", *options)
                self.run_in_folder("objcopy", "-O", "binary", "-j", ".text", "k.o", "k.bin")
                code.append((self.folder / "k.bin").read_bytes())
                self.assertEqual(b".debug_line" in (self.folder / "k.o").read_bytes(), bool(options))
            self.assertGreater(len(code[0]), 100)
            self.assertEqual(code[0], code[1])


class BadInput(InFolder):
    def setUp(self):
        super().setUp()
        self.write("k.kir", kernel())
        self.write("k.html", "old")

    def refusal(self, status, *arguments):
        done = self.kiln("explain", *arguments)
        self.assertEqual((done.returncode, done.stdout), (status, ""))
        self.assertEqual((self.folder / "k.html").read_text(), "old")
        return done.stderr

    def test_refusals_leave_the_old_page(self):
        self.write("cut.kir", kernel()[:-40])
        self.assertRegex(self.refusal(1, "cut.kir", "-o", "k.html"), r"^cut\.kir:\d+:\d+: ")
        self.assertIn("sm_12", self.refusal(1, "k.kir", "--arch", "sm_12", "-o", "k.html"))
        self.assertIn("none of the chosen", self.refusal(2, "k.kir", "--target", "cpu", "--arch", "sm_90"))
        self.assertIn("both for", self.refusal(2, "k.kir", "--arch", "sm_80,sm_90"))
        self.assertIn("would be lost", self.refusal(2, "k.kir", "-o", "k.kir"))
        self.assertIn("no/k.html", self.refusal(1, "k.kir", "--target", "spirv", "-o", "no/k.html"))
        self.write("long.kir", kernel().replace("  return", "sync_cube\n" * 100_000 + "return"))
        self.assertIn("at most 100000 operations", self.refusal(1, "long.kir", "-o", "k.html"))

    def test_a_target_that_refuses_the_kernel_leaves_the_others(self):
        self.write("k.kir", kernel(shared=30_000))
        self.assertRegex(self.refusal(1, "k.kir", "--target", "hip"), r"^k\.kir:6:1: .*\(traced at k\.cpp:22\)")
        self.assertRegex(self.explain("k.kir"), r"(?s)cuda for sm_80, by ptxas.*\nhip\n[^\n]* 65536 .*k\.cpp:22")

    def test_a_kernel_that_every_target_refuses_is_bad_input(self):
        self.write("k.kir", kernel().replace("64 1 1", "66 1 1").replace("  return", MATRIX + "  return"))
        errors = self.refusal(1, "k.kir", "-o", "k.html")
        self.assertRegex(errors, r"^k\.kir: every target refuses the kernel:\n.*needs whole planes.* \[cpu\]\n")

    def test_no_output_takes_the_place_of_the_source(self):
        (self.folder / "moved").mkdir()
        self.write("moved/k.cpp", SOURCE)
        self.assertIn("would be lost", self.refusal(2, "k.kir", "--source-dir", "moved", "-o", "moved/../moved/k.cpp"))
        self.write("k.h", SOURCE)
        self.write("k.kir", kernel(path="k.h"))
        self.assertIn("would be lost", self.refusal(2, "k.kir", "-o", "./k.h"))
        for options in ["-o", "k.h"], ["--emit", "library", "-o", "k.o"]:
            self.assertEqual(self.kiln("compile", "k.kir", "--target", "cpu", *options).returncode, 2)
        self.assertEqual([(self.folder / name).read_text() for name in ("k.h", "moved/k.cpp")], [SOURCE, SOURCE])

    def test_a_missing_vendor_tool_leaves_the_source(self):
        report = self.explain("k.kir", "--target", "cuda", "-o", "k.html", KILN_NVRTC_LIBRARY="/no/libnvrtc.so")
        self.assertIn("/no/libnvrtc.so", report)
        (target,) = self.blocks_of("k.html")["kernel"]["targets"]
        self.assertEqual([code["title"] for code in target["code"]], ["CUDA C++"])

    def test_names_do_not_steer_the_terminal(self):
        hostile = r"\x1b[2J\xc2\x9b2J\x9b2J\xe2\x80\xae"
        shown = r"\x1b[2J\x9b2J\x9b2J\u202e"
        self.write("k.kir", kernel(name=hostile, path=hostile + r"\x0a.cpp", shared=30_000))
        report = self.explain("k.kir", "--all")
        self.assertIn(shown + r"\n.cpp:23:", report)
        errors = self.refusal(1, "k.kir", "--target", "hip")
        self.assertIn(f"traced at {shown}", errors)
        usage = self.refusal(2, "k.kir", "--target", "\x1b[2J\u202e")
        self.assertNotRegex(report + errors + usage, "[^ -~\n]")


unittest.main()
