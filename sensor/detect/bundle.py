"""A model bundle: a folder with an ONNX graph and the JSON file that describes it.

The graph has one input, `features`: float32, one row a connection, unscaled, in the order of `Description.features`.
Its output `probabilities` has one column a class, and so has the output named after each base learner.
"""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

from sensor.detect.classes import AttackClass
from sensor.errors import InputError

Matrix = NDArray[np.float32]

FORMAT = 1
NORMAL = "normal"
INPUT, OUTPUT = "features", "probabilities"
GRAPH_FILE, DESCRIPTION_FILE = "model.onnx", "model.json"
BUNDLED = Path(__file__).parent.parent / "models"
MAX_FILE_BYTES = {GRAPH_FILE: 512 << 20, DESCRIPTION_FILE: 4 << 20}
MAX_BACKGROUND_ROWS = 64
NAME_PATTERN = r"^[A-Za-z0-9._-]{1,40}\Z"
GRAPH_ERRORS = (
    ValueError,
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.InvalidProtobuf,
    ort_errors.NotImplemented,
    ort_errors.RuntimeException,
)


class Description(msgspec.Struct, frozen=True, kw_only=True):
    """The contents of model.json."""

    format: int = FORMAT
    name: Annotated[str, msgspec.Meta(pattern=NAME_PATTERN)]
    features: Annotated[list[str], msgspec.Meta(min_length=1)]
    #: For each feature that is a word: its values. The graph gets a word's index here, or -1 if it is not listed.
    levels: dict[str, list[str]] = {}
    classes: list[str]
    #: What an alert calls each class. One that is not listed is an `attack`.
    attack_classes: dict[str, AttackClass] = {}
    learners: list[str]
    #: A row is flagged from this score up.
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    #: How many flagged rows make an incident.
    evidence: Annotated[float, msgspec.Meta(ge=1)] = 10
    #: Normal rows, as the graph takes them, that Shapley values are measured against.
    background: Annotated[list[list[float]], msgspec.Meta(min_length=1, max_length=MAX_BACKGROUND_ROWS)]
    #: For each feature, the 0th, 5th, ... 100th percentile of normal training rows. A word has its commonest value.
    percentiles: dict[str, Annotated[list[float], msgspec.Meta(min_length=21, max_length=21)]]
    #: For each feature, its share of the model's global importance.
    importance: dict[str, float] = {}
    provenance: dict[str, Any] = {}
    sha256: str = ""

    def __post_init__(self) -> None:
        if NORMAL not in self.classes or len(self.classes) < 2:
            raise ValueError(f"`classes` must hold `{NORMAL}` and at least one more")
        if any(len(row) != len(self.features) for row in self.background):
            raise ValueError("each row of `background` must have one value a feature")
        if set(self.percentiles) != set(self.features):
            raise ValueError("`percentiles` must list exactly the `features`")


class Bundle:
    """A graph that is ready to run, and its description."""

    def __init__(self, description: Description, graph: bytes, threads: int = 1) -> None:
        self.description = msgspec.structs.replace(description, sha256=hashlib.sha256(graph).hexdigest())
        self.id = f"{description.name}-{self.description.sha256[:8]}"
        self.normal = description.classes.index(NORMAL)
        self._graph = graph
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures arrive as exceptions
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def probabilities(self, rows: Matrix, output: str = OUTPUT) -> Matrix:
        """Each class's probability for each row, from the whole stack or from the base learner named."""
        result: Matrix = self._session.run([output], {INPUT: rows})[0]
        return result

    def scores(self, probabilities: Matrix) -> Matrix:
        """One minus the probability of `normal`."""
        result: Matrix = np.clip(1 - probabilities[:, self.normal], 0, 1)
        return result

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / GRAPH_FILE).write_bytes(self._graph)
        (folder / DESCRIPTION_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self.description)) + b"\n")


def load_bundle(model: str | Path, threads: int = 1) -> Bundle:
    """Opens a bundled model by its name, or any bundle by its folder."""
    names = sorted(path.parent.name for path in BUNDLED.glob(f"*/{DESCRIPTION_FILE}"))
    folder = BUNDLED / model if model in names else Path(model)
    if not folder.is_dir():
        raise InputError(f"model {model}: not a folder, nor one of the bundled models ({', '.join(names)})")
    description = _parse_description(folder)
    with _checked(folder / GRAPH_FILE).open("rb") as file:  # in pieces, so that a wrong file costs no memory
        is_intact = hashlib.file_digest(file, "sha256").hexdigest() == description.sha256
    if not is_intact:
        raise InputError(
            f"{folder / GRAPH_FILE}: damaged, or from another bundle: its hash is not {DESCRIPTION_FILE}'s"
        )
    try:
        bundle = Bundle(description, (folder / GRAPH_FILE).read_bytes(), threads)
        background = np.array(description.background, np.float32)
        shapes = {bundle.probabilities(background, output).shape for output in (OUTPUT, *description.learners)}
    except GRAPH_ERRORS as error:
        raise InputError(f"{folder / GRAPH_FILE}: does not run as {DESCRIPTION_FILE} describes: {error}") from error
    if shapes != {(len(background), len(description.classes))}:
        raise InputError(f"{folder / GRAPH_FILE}: its outputs do not match the classes in {DESCRIPTION_FILE}")
    return bundle


class _Versioned(msgspec.Struct):
    format: int


def _parse_description(folder: Path) -> Description:
    path = folder / DESCRIPTION_FILE
    try:
        text = _checked(path).read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format
        if version != FORMAT:
            raise InputError(f"{path}: has format {version}, and this flowhawk reads format {FORMAT}; upgrade flowhawk")
        return msgspec.json.decode(text, type=Description)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def _checked(path: Path) -> Path:
    limit = MAX_FILE_BYTES[path.name]
    if not path.is_file():
        raise InputError(f"{path}: missing; a model is a folder with {GRAPH_FILE} and {DESCRIPTION_FILE}")
    if path.stat().st_size > limit:
        raise InputError(f"{path}: larger than the limit of {limit >> 20} MB")
    return path
