"""The neural network: dense ReLU layers with dropout, trained by Adam with early stopping."""

import logging
import os

import numpy as np

from export.graph import OPSET, Graph
from export.parallel import run_all
from export.progress import progress
from export.settings import Settings
from export.table import Floats, Table
from sensor.detect.bundle import Matrix

# TensorFlow reads these as it loads. oneDNN announces itself whatever the log level, and is no faster on small layers.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # these matrices are too small to share out
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import tensorflow as tf
import tf2onnx

for _library in ("tensorflow", "tf2onnx"):
    logging.getLogger(_library).setLevel(logging.ERROR)

MIN_STEPS = 32  # in an epoch: a small table gets smaller batches, or it would hardly be trained
PREDICTION_ROWS = 16_384
#: Two to four layers, each half as wide as the one before, from 128 units down to no fewer than 16.
GRID = [tuple(max(first >> n, 16) for n in range(depth)) for depth in (2, 3, 4) for first in (16, 32, 64, 128)]


class Ann:
    """Every random choice has a seed of its own, so networks can be trained side by side and still repeat."""

    def __init__(self, training: Table, validation: Table, settings: Settings) -> None:
        self._model = _network(training.rows.shape[1], len(training.classes), settings)
        steps = min(max(len(training) // settings.batch_size, MIN_STEPS), len(training))
        rate = settings.learning_rate
        schedule = keras.optimizers.schedules.CosineDecay(rate, steps * settings.epochs) if settings.anneal else rate
        self._model.compile(
            keras.optimizers.Adam(schedule),
            "sparse_categorical_crossentropy",
            steps_per_execution=steps,
            jit_compile=False,
        )
        with progress("ANN", total=settings.epochs) as bar:
            history = self._model.fit(
                _batches(training, steps, settings),
                epochs=settings.epochs,
                steps_per_epoch=steps,
                validation_data=tf.data.Dataset.from_tensors(_tensors(validation)),
                callbacks=[
                    keras.callbacks.EarlyStopping(patience=settings.patience, restore_best_weights=True),
                    keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: bar.update()),
                ],
                shuffle=False,
                verbose=0,
            )
        self.losses: list[float] = history.history["val_loss"]

    def probabilities(self, rows: Matrix) -> Floats:
        starts = range(0, len(rows), PREDICTION_ROWS)
        return np.vstack([self._model(rows[start : start + PREDICTION_ROWS], training=False) for start in starts])

    def export(self, graph: Graph, rows: str) -> str:
        signature = [tf.TensorSpec(self._model.input_shape, tf.float32, name="rows")]
        # from_keras does not read Keras 3 models.
        function = tf.function(lambda rows: self._model(rows, training=False), signature, autograph=False)
        return graph.embed(tf2onnx.convert.from_function(function, signature, opset=OPSET)[0], rows)


def search_layers(training: Table, validation: Table, settings: Settings) -> dict[tuple[int, ...], float]:
    """The lowest validation loss of each network in GRID."""
    calls = [(training, validation, settings.but(layers=layers)) for layers in GRID]
    return dict(zip(GRID, run_all("grid search", _lowest_loss, calls), strict=True))


def _lowest_loss(training: Table, validation: Table, settings: Settings) -> float:
    return min(Ann(training, validation, settings).losses)


def _network(inputs: int, classes: int, settings: Settings) -> keras.Model:
    """Two classes get a softmax too, which is a sigmoid of the difference of its inputs."""
    seeds = iter(np.random.default_rng(settings.seed).integers(2**31, size=2 * len(settings.layers) + 1).tolist())

    def dense(units: int, activation: str) -> keras.Layer:
        return keras.layers.Dense(units, activation, kernel_initializer=keras.initializers.GlorotUniform(next(seeds)))

    layers = [keras.Input((inputs,))]
    for index, units in enumerate(settings.layers):
        layers.append(dense(units, "relu"))
        if index < len(settings.dropout) and settings.dropout[index]:
            layers.append(keras.layers.Dropout(settings.dropout[index], seed=next(seeds)))
    return keras.Sequential([*layers, dense(classes, "softmax")])


def _tensors(table: Table) -> tuple[tf.Tensor, ...]:
    return tf.constant(table.rows), tf.constant(table.labels, tf.int32), tf.constant(table.weights, tf.float32)


def _batches(table: Table, steps: int, settings: Settings) -> tf.data.Dataset:
    """Shuffles row numbers once an epoch and gathers whole batches, which is far cheaper than a stream of rows."""
    size = min(len(table) // steps, settings.batch_size)
    tensors = _tensors(table)

    def order(epoch: tf.Tensor) -> tf.data.Dataset:
        shuffled = tf.random.experimental.stateless_shuffle(tf.range(len(table)), seed=[settings.seed, epoch])
        return tf.data.Dataset.from_tensor_slices(tf.reshape(shuffled[: steps * size], (steps, size)))

    numbers = tf.data.Dataset.range(settings.epochs + 1, output_type=tf.int32).flat_map(order)
    return numbers.map(lambda batch: tuple(tf.gather(tensor, batch) for tensor in tensors))
