"""RADV, Mesa's driver for Radeons, compiles kiln's SPIR-V with its validators on. It needs no GPU to compile."""

import os
import re
import subprocess
import unittest
from pathlib import Path

KERNELS = sorted(Path(os.environ["KERNELS"]).glob("*.kir"))
# A kernel that kiln itself refuses on such a GPU never reaches the driver.
REFUSALS = "needs whole planes|bytes of shared memory exceed"


def first_complaints(kernels: list[Path], family: str, plane_dim: int, mode: str = "sound") -> dict[str, str]:
    """Gives the first thing that was said about each kernel that did not compile cleanly."""
    settings = {"RADV_FORCE_FAMILY": family, "RADV_DEBUG": "nocache", "ACO_DEBUG": "validateir,validatera"}
    complaints = {}
    while kernels:
        command = [os.environ["RADV_PIPELINES"], mode, str(plane_dim), *kernels]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
        start, *reports = re.split(r"^Compiling .*\n", done.stderr, flags=re.MULTILINE)
        if not reports:
            raise RuntimeError(f"RADV did not start: {start}")
        if done.returncode != 0:
            reports[-1] += f"The process ended with status {done.returncode}."
        for kernel, report in zip(kernels, reports, strict=False):
            if report:
                # A message of the driver's has three lines. Those after the first message mostly follow from it.
                complaints[kernel.stem] = " ".join(line.strip() for line in report.splitlines()[:3])
        # The driver aborts on some faults, so the kernels after that one need a new process.
        kernels = kernels[len(reports) :]
    return complaints


class Radv(unittest.TestCase):
    def check(self, kernels: list[Path], family: str, plane_dim: int) -> None:
        complaints = first_complaints(kernels, family, plane_dim)
        excused = f"^Refused: .*({REFUSALS})"
        self.assertEqual([f"{name}: {text}" for name, text in complaints.items() if not re.search(excused, text)], [])
        clean = len(kernels) - len(complaints)
        print(f"{family}: {clean} of {len(kernels)} kernels compiled cleanly")
        self.assertGreater(clean, 0.9 * len(kernels))

    def test_accepts_the_conformance_kernels_for_rdna_2(self) -> None:
        self.check(KERNELS, "navi21", 32)

    def test_accepts_a_third_of_them_for_gcn(self) -> None:
        self.check(KERNELS[::3], "polaris10", 64)

    def test_finds_a_branch_on_a_number(self) -> None:
        kernels = [kernel for kernel in KERNELS if kernel.name.startswith("OrdersSharedMemoryInCubes")]
        self.assertEqual(first_complaints(kernels, "navi21", 32), {})
        complaints = first_complaints(kernels, "navi21", 32, "faulty")
        self.assertRegex("\n".join(complaints.values()), "ACO ERROR.*aco_validate.*Wrong Operand type")

    def test_is_kept_from_its_own_faults(self) -> None:
        kernels = sorted(Path(__file__).with_name("radv_faults").glob("*.kir"))
        self.assertEqual(first_complaints(kernels, "navi21", 32), {})
        complaints = first_complaints(kernels, "navi21", 32, "trusting")
        self.assertEqual(complaints.keys(), {kernel.stem for kernel in kernels})
        self.assertRegex(complaints["uniform_sqrt"], "Wrong source position for SGPR argument")
        self.assertRegex(complaints["uniform_atomic_min_64"], "Unimplemented NIR instr bit size")


if __name__ == "__main__":
    unittest.main()
