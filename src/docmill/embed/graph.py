"""Running an ONNX graph on one sequence of tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docmill.embed.base import Vectors
from docmill.errors import UsageError

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")


class Graph:
    """One text an inference: int8 activations are scaled over all that shares a batch."""

    def __init__(self, file: Path, threads: int = 1) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        # Without VNNI, products of full-range int8 weights saturate; this widens those alone.
        options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                file, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no base class.
            raise UsageError(f"Cannot load {file}: {error}") from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]
        if unmet := [name for name in self._inputs if name not in _INPUTS]:
            raise UsageError(f"Cannot run {file}: it needs the input {unmet[0]}.")

    def run(self, output: str, tokens: Sequence[int], types: Sequence[int] = ()) -> Vectors:
        """`types` says which text of a pair each token belongs to."""
        count = len(tokens)
        rows = tokens, np.ones(count), types or np.zeros(count), np.arange(count)
        offered = dict(zip(_INPUTS, rows, strict=True))
        feed = {name: np.array([offered[name]], np.int64) for name in self._inputs}
        result: Vectors = self._session.run([output], feed)[0][0]
        return result
