"""Writes arrays of many types into a folder with NumPy and safetensors, or checks the copies that were made of them.

Usage: formats.py write|check FOLDER
"""
import sys
from pathlib import Path

import numpy
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

folder = Path(sys.argv[2])
counts = numpy.arange(1, 25).reshape(2, 3, 4)
arrays = {code: counts.astype(code) for code in "u1 i1 i2 i4 i8 f2 f4 f8 u2 u4 u8".split()}
arrays["vast"] = numpy.array([2**62 + 1])

if sys.argv[1] == "write":
    save_file(arrays, folder / "all.safetensors", {"café": "crème"})
    arrays.update(fortran=numpy.asfortranarray(counts), big=counts.astype(">f4"), scalar=numpy.float32(7))
    arrays.update(empty=numpy.zeros((0, 3)), truth=counts > 23, text=numpy.array(["a"]), complex=counts * 1j)
    for name, array in arrays.items():
        numpy.save(folder / f"{name}.npy", array)
else:
    copies = load_file(folder / "copy.safetensors")
    assert safe_open(folder / "copy.safetensors", "numpy").metadata() == {"café": "crème"}
    for name, array in arrays.items():
        dtype = {"u2": "i4", "u4": "i8", "u8": "i8"}.get(name, array.dtype)
        for copy in copies[name], numpy.load(folder / f"copy-{name}.npy"):
            numpy.testing.assert_array_equal(copy, array.astype(dtype), name, strict=True)
