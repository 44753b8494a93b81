"""Gives kiln's WGSL to Chromium's WebGPU, on SwiftShader. Its compiler checks rules that wgpu's does not."""

import os
import shutil
import struct
import unittest

from browser import open_chromium
from commands import InFolder

OPEN = """
const adapter = await navigator.gpu.requestAdapter();
window.device ??= await adapter.requestDevice({
  requiredFeatures: ["subgroups"],
  requiredLimits: {maxStorageBuffersPerShaderStage: adapter.limits.maxStorageBuffersPerShaderStage}});
"""

ERRORS = """
const {messages} = await device.createShaderModule({code: arguments[0]}).getCompilationInfo();
return messages.filter(({type}) => type === "error").map(({lineNum, message}) => `${lineNum}: ${message}`);
"""

# Runs one cube. The last of the bindings, each a list of bytes, is the arguments. Gives the first.
RUN = """
const [code, bindings] = arguments;
const {STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ} = GPUBufferUsage;
const pipeline = await device.createComputePipelineAsync(
  {layout: "auto", compute: {module: device.createShaderModule({code})}});
const buffers = bindings.map((bytes) => {
  const buffer = device.createBuffer({size: bytes.length, usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST});
  device.queue.writeBuffer(buffer, 0, new Uint8Array(bytes));
  return buffer;
});
const entries = buffers.map((buffer, binding) => ({binding, resource: {buffer}}));
const result = device.createBuffer({size: buffers[0].size, usage: MAP_READ | COPY_DST});
const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
pass.setBindGroup(0, device.createBindGroup({layout: pipeline.getBindGroupLayout(0), entries}));
pass.dispatchWorkgroups(1);
pass.end();
encoder.copyBufferToBuffer(buffers[0], 0, result, 0, result.size);
device.queue.submit([encoder.finish()]);
await result.mapAsync(GPUMapMode.READ);
return [...new Uint8Array(result.getMappedRange())];
"""

HEAD = 'kir 1\nkernel "k"\ncube_dim 8 1 1\n'

NARROW = """
@out = buffer i8
@halves = buffer const f16
body {
  %i: u32 = unit_pos
  %x: f16 = load @halves[%i]
  %infinity: f16 = constant inf
  %least: f16 = min %x, %infinity
  %byte: i8 = cast %least
  %twice: i8 = add %byte, %byte
  store @out[%i], %twice
  return
}
"""

PLANES = """
@out = buffer u32
body {
  %i: u32 = unit_pos
  %plane: u32 = plane_pos
  %is_later: bool = cast %plane
  if %is_later {
    %sum: u32 = plane_inclusive_sum %i
    store @out[%i], %sum
  }
  return
}
"""

# Shared memory says how many trips there are. In each, the units that have had their share skip the rest.
# The `if` around that also leaves the loop.
STEERED = """
@out = buffer u32
@trips = shared u32[1]
body {
  %i: u32 = unit_pos
  %zero: u32 = constant 0
  %one: u32 = constant 1
  %five: u32 = constant 5
  %is_first: bool = eq %i, %zero
  if %is_first {
    store @trips[%zero], %five
  }
  sync_cube
  %trips: u32 = uniform_load @trips[%zero]
  loop (%trip: u32 = %zero) {
    %next: u32 = add %trip, %one
    %is_later: bool = cast %trip
    if %is_later {
      %done: bool = le %trips, %trip
      if %done {
        break
      }
      sync_cube
      %is_served: bool = le %i, %trip
      if %is_served {
        continue %next
      }
    }
    store @out[%i], %next
    continue %next
  }
  return
}
"""


@unittest.skipUnless(shutil.which("chromedriver"), "it needs chromium and chromium-driver")
class Chromium(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_chromium("enable-unsafe-webgpu", "use-webgpu-adapter=swiftshader")
        cls.browser.set_script_timeout(600)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        super().setUp()
        self.write("empty.html", "")
        self.browser.get((self.folder / "empty.html").as_uri())
        self.script(OPEN)

    def script(self, body, *arguments):
        return self.browser.execute_script(f"return (async () => {{{body}}})()", *arguments)

    def run_kernel(self, text, *bindings):
        self.write("k.kir", HEAD + text)
        done = self.kiln("compile", "k.kir", "--target", "wgsl", "--assume-small")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.script(ERRORS, done.stdout), [], done.stdout)
        return bytes(self.script(RUN, done.stdout, [list(binding) for binding in bindings]))

    def test_narrow_numbers(self):
        halves = struct.pack("8e", 1, -2.5, 100, 1000, float("-inf"), float("nan"), 0, 9)
        out = self.run_kernel(NARROW, bytes([7] * 8), halves, struct.pack("2I", 7, 8))
        self.assertEqual(struct.unpack("8b", out), (2, -4, -56, -2, 0, -2, 0, 7))

    def test_planes(self):
        out = self.run_kernel(PLANES, bytes(32), struct.pack("I", 8))
        self.assertEqual(struct.unpack("8I", out), (0, 0, 0, 0, 4, 9, 15, 22))

    def test_barriers_that_wgsl_would_doubt(self):
        out = self.run_kernel(STEERED, bytes(32), struct.pack("I", 8))
        self.assertEqual(struct.unpack("8I", out), (1, 1, 2, 3, 4, 5, 5, 5))

    def test_deep_nesting(self):
        # The first depth is left as it is, and the second has to be flattened.
        for depth in (55, 100):
            levels = "".join(
                f"%n{level}: u32 = constant {level}\n%c{level}: bool = lt %n{level}, %i\n"
                f"if %c{level} {{\nstore @out[%j], %n{level}\n"
                for level in range(depth)
            )
            start = "%j: u32 = unit_pos\n%step: u32 = constant 20\n%i: u32 = mul %j, %step\n"
            text = "@out = buffer u32\nbody {\n" + start + levels + "}\n" * depth + "return\n}\n"
            out = self.run_kernel(text, bytes(32), struct.pack("I", 8))
            self.assertEqual(struct.unpack("8I", out), tuple(max(min(20 * j, depth) - 1, 0) for j in range(8)))

    def test_generated_kernels_are_standard(self):
        count = 100 * int(os.environ.get("KILN_FUZZ_SCALE", "1"))
        done = self.run_in_folder(os.environ["SAMPLES"], ".", str(count))
        self.assertEqual(done.returncode, 0, done.stderr)
        errors = {path.name: self.script(ERRORS, path.read_text()) for path in self.folder.glob("*.wgsl")}
        self.assertEqual(len(errors), count)
        self.maxDiff = None
        self.assertEqual({name: found for name, found in errors.items() if found}, {})


if __name__ == "__main__":
    unittest.main()
