"""Checks each NAME.onnx in a folder, and runs it on the inputs in each NAME.*.safetensors.

Prints a line for each model: its name, then the largest difference from the outputs in those files, or the error.
"""
import sys
from pathlib import Path

import numpy
import onnx
import onnxruntime
from safetensors.numpy import load_file


def difference(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    differences = []
    for run in path.parent.glob(path.stem + ".*.safetensors"):
        given = load_file(run)
        results = session.run(None, {tensor.name: given.pop(tensor.name) for tensor in session.get_inputs()})
        for tensor, result in zip(session.get_outputs(), results):
            expected = given.pop(tensor.name)
            # Torch drops a batch of one in places.
            assert expected.shape in (result.shape, result.shape[1:]), f"{result.shape}, not {expected.shape}"
            for declared, size in zip(tensor.shape, result.shape):
                assert declared == size or not isinstance(declared, int), f"{result.shape}, declared {tensor.shape}"
            differences.append(numpy.abs(result - expected).max())
        assert not given, f"the model lacks {list(given)}"
    return numpy.max(differences)


for path in sorted(Path(sys.argv[1]).glob("*.onnx")):
    try:
        print(path.stem, difference(path), sep="\t")
    except Exception as error:
        print(path.stem, " ".join(repr(error).split()), sep="\t")
