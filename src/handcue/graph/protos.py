"""ONNX's message classes alone. Importing the whole `onnx` package would triple a cold start."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as protos
else:
    _spec = PathFinder.find_spec("onnx_ml_pb2", find_spec("onnx").submodule_search_locations)
    protos = module_from_spec(_spec)
    _spec.loader.exec_module(protos)

__all__ = ["protos"]
