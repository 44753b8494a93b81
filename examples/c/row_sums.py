"""Runs a kernel on NumPy's own memory, through ctypes and DLPack.

It needs NumPy 2.1 or later, and libkiln.so where the loader finds it.
"""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ARRAY, TENSOR, F32 = 1, 2, 10
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"

kiln = ctypes.CDLL("libkiln.so.0")
kiln.kiln_last_error.restype = c_char_p
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = c_void_p
python.PyCapsule_New.restype = py_object


class Argument(ctypes.Structure):
    """A kiln_argument that holds a buffer."""

    _fields_ = (("kind", c_int32), ("buffer", c_void_p))


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(kiln.kiln_last_error().decode())


def borrow(client: c_void_p, array: NDArray[Any]) -> c_void_p:
    capsule = py_object(array.__dlpack__(max_version=(1, 0)))
    buffer = c_void_p()
    check(kiln.kiln_buffer_from_dlpack(client, c_void_p(python.PyCapsule_GetPointer(capsule, FRESH)), byref(buffer)))
    python.PyCapsule_SetName(capsule, USED)  # Calling the deleter is now kiln's job.
    return buffer


class Shared:
    """What np.from_dlpack takes."""

    def __init__(self, buffer: c_void_p) -> None:
        self.buffer = buffer

    def __dlpack__(self, **_: object) -> Any:  # noqa: ANN401 - a capsule has no type before Python 3.13
        tensor = c_void_p()
        check(kiln.kiln_buffer_to_dlpack(self.buffer, byref(tensor)))
        return python.PyCapsule_New(tensor, FRESH, None)


def main() -> None:
    with ExitStack() as handles:
        client, kernel, kilns_own = c_void_p(), c_void_p(), c_void_p()
        check(kiln.kiln_client_open(b"cpu", byref(client)))
        handles.callback(kiln.kiln_client_release, client)
        check(kiln.kiln_kernel_load(bytes(Path(__file__).with_suffix(".kir")), byref(kernel)))
        handles.callback(kiln.kiln_kernel_release, kernel)

        def row_sums(sums: c_void_p, matrix: NDArray[np.float32]) -> None:
            borrowed = borrow(client, matrix)
            handles.callback(kiln.kiln_buffer_release, borrowed)
            handles.callback(kiln.kiln_buffer_release, sums)
            arguments = (Argument * 2)(Argument(ARRAY, sums), Argument(TENSOR, borrowed))
            check(kiln.kiln_launch(client, kernel, (len(matrix) + 63) // 64, 1, 1, arguments, c_size_t(2)))
            check(kiln.kiln_client_sync(client))

        matrix = np.arange(12, dtype=np.float32).reshape(3, 4)
        numpys_own = np.zeros(4, dtype=np.float32)
        row_sums(borrow(client, numpys_own), matrix.T)
        print(numpys_own.tolist())

        check(kiln.kiln_buffer_create(client, F32, c_uint64(2), byref(kilns_own)))
        row_sums(kilns_own, np.array([[4, 0, 5], [0, 7, 1]], dtype=np.float32)[:, ::2])
        result = np.from_dlpack(Shared(kilns_own))
    print(result.tolist())


if __name__ == "__main__":
    main()
