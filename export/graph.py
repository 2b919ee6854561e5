"""Assembles one ONNX graph from single operators and from the output of converters."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sensor.detect.bundle import INPUT

OPSET, ML_OPSET = 17, 3
IR_VERSION = 8  # the one that goes with OPSET; onnx would write its newest, which onnxruntime may not know

Constant = NDArray[Any] | np.generic


class Graph:
    """A value in the graph is its name."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Constant, **attributes: Any) -> str:
        name = self._name(operator)
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def affine(self, rows: str, weights: NDArray[Any], bias: NDArray[Any]) -> str:
        """`rows @ weights + bias`, in float32."""
        return self.add("Gemm", rows, weights.astype(np.float32), bias.astype(np.float32))

    def columns(self, rows: str, start: int, stop: int) -> str:
        return self.add("Slice", rows, np.array([start]), np.array([stop]), np.array([1]))

    def embed(self, model: onnx.ModelProto, rows: str) -> str:
        """Feeds `rows` to a converted model, and returns its last output."""
        part = model.graph
        wanted, needed = {part.output[-1].name}, []
        for node in reversed(part.node):
            if wanted.intersection(node.output):
                wanted.update(node.input)
                needed.append(node)
        # Converters number their names by what the process did before, and the same model must give the same bytes.
        constants = {constant.name: constant for constant in part.initializer}
        names = {part.input[0].name: rows, "": ""}
        for node in reversed(needed):
            for name in node.input:
                if name not in names:
                    names[name] = self._constant(numpy_helper.to_array(constants[name]))
            node.name = self._name(node.op_type)
            names |= {name: f"{node.name}_{index}" for index, name in enumerate(node.output)}
            node.input[:], node.output[:] = [names[name] for name in node.input], [names[name] for name in node.output]
            self._nodes.append(node)
        return names[part.output[-1].name]

    def serialise(self, input_width: int, outputs: dict[str, str], output_width: int) -> bytes:
        """The finished model. `outputs` maps public names to values."""
        exits = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            self._nodes + exits,
            "flowhawk",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", input_width])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", output_width]) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", ML_OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="flowhawk")
        return bytes(model.SerializeToString())

    def _name(self, operator: str) -> str:
        return f"{operator.lower()}{len(self._nodes)}"

    def _constant(self, value: Constant) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
