"""`Surrogate`: a small network that approximates the model, and ranks candidate points."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from pyclobe.search.geometry import clip_to_finite
from pyclobe.search.grouping import sample_by_group
from pyclobe.search.tables import Evaluations
from pyclobe.utils.progress import iterate_slices

_HIDDEN_WIDTH = 64
_ROWS_PER_STEP = 192
_ROWS_PER_CHUNK = 2048  # the activations of this many rows fit in the cache
_INPUT_SCALE = 4  # maps the unit cube to [-2, 2]
_INITIAL_WEIGHT_VARIANCE = 1.5  # divided by a layer's number of inputs
_SCALE_QUANTILE = 0.9  # of the absolute deviations of the first outputs
_MAX_SCALED_OUTPUT = 8
_HUBER_DELTA = 0.1
_LEARNING_RATE = 0.012
_LEARNING_RATE_DECAY = 0.9  # the fraction that is lost, linearly, over one call of `train`
_FIRST_MOMENT_RATE, _SECOND_MOMENT_RATE = 0.1, 0.01
_ADAM_EPSILON = 1e-8
_HEAD_RIDGE = 0.1  # the penalty on a participant's deviation from the shared output matrix
_RELATIVE_RIDGE = 1e-6  # of the trace, so that the system is regular in float32
_MAX_HEAD_ROWS = 1024
_HEAD_ROW_FACTOR = 2  # times the mean rows per participant, so that few have rows left out
_DENORMAL_GUARD = 1e-15  # keeps the moments of inactive weights from becoming denormal

type Layers = list[tuple[Tensor, Tensor]]


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A ReLU network with two hidden layers, from a point and a participant to the outputs.

    Backpropagation is written out: autograd would take three times as long on so small a network,
    and would fail under a caller's `inference_mode`.

    Attributes:
        sizes: The width of each layer.
        moments: Adam's two moving averages.
        center: The output values that are subtracted before scaling.
        embeddings: Each participant's further inputs, (participants, features).
        heads: Each participant's own output matrix, or None if all use the shared one.
    """

    sizes: tuple[int, ...]
    weights: Tensor
    moments: Tensor
    center: np.ndarray
    scale: float
    embeddings: np.ndarray
    step_count: int = 0
    heads: Tensor | None = None

    @classmethod
    def create(cls, evaluations: Evaluations, embeddings: np.ndarray, rng: Generator) -> Self:
        """Create an untrained network, scaled to `evaluations`."""
        outputs = clip_to_finite(evaluations.outputs)
        sizes = (
            evaluations.points.shape[1] + embeddings.shape[1],
            _HIDDEN_WIDTH,
            _HIDDEN_WIDTH,
            outputs.shape[1],
        )
        layers = [
            rng.normal(0, (_INITIAL_WEIGHT_VARIANCE / (m + 1)) ** 0.5, (m + 1) * n)
            for m, n in pairwise(sizes)
        ]
        weights, center = torch.from_numpy(np.concatenate(layers)).float(), np.median(outputs, 0)
        scale = float(np.quantile(abs(outputs - center), _SCALE_QUANTILE)) or 1.0
        return cls(sizes, weights, weights.new_zeros(2, len(weights)), center, scale, embeddings)

    def _split_layers(self, flat: Tensor) -> Layers:
        """Return views of each layer's matrix and bias in `flat`."""
        shapes = [(m + 1, n) for m, n in pairwise(self.sizes)]
        parts = zip(flat.split([m * n for m, n in shapes]), shapes, strict=True)
        return [(part.view(shape)[1:], part[: shape[1]]) for part, shape in parts]

    def _encode_inputs(self, points: np.ndarray, participants: np.ndarray) -> Tensor:
        inputs = (points.astype(np.float32) - 0.5) * _INPUT_SCALE
        if self.embeddings.size:
            inputs = np.concatenate([inputs, self.embeddings[participants]], -1, dtype=np.float32)
        return torch.from_numpy(inputs)

    def predict_outputs(self, points: np.ndarray, participants: np.ndarray) -> np.ndarray:
        """Return the approximate outputs at `points`, up to a constant for each participant."""
        *layers, (matrix, _) = self._split_layers(self.weights)
        inputs, outputs = self._encode_inputs(points, participants), []
        for chunk, indices in zip(
            inputs.split(_ROWS_PER_CHUNK),
            torch.from_numpy(participants).split(_ROWS_PER_CHUNK),
            strict=True,
        ):
            hidden = _compute_activations(layers, chunk, has_output_layer=False)[-1]
            if self.heads is None:
                outputs.append(hidden @ matrix)
            else:
                outputs.append(_combine_rows(self.heads, indices, hidden))
        return np.asarray(torch.cat(outputs).numpy() * self.scale)

    def compute_gradient(
        self, points: np.ndarray, participants: np.ndarray, coefficients: np.ndarray
    ) -> np.ndarray:
        """Return the gradient of each point's outputs, weighted by its row of `coefficients`."""
        *layers, (matrix, _) = self._split_layers(self.weights)
        heads = None if self.heads is None else self.heads.mT.contiguous()
        tensors = (
            self._encode_inputs(points, participants),
            torch.from_numpy(participants),
            torch.from_numpy(coefficients).float(),
        )
        gradients = []
        for chunk, indices, error in zip(
            *(tensor.split(_ROWS_PER_CHUNK) for tensor in tensors), strict=True
        ):
            activations = _compute_activations(layers, chunk, has_output_layer=False)
            error = error @ matrix.T if heads is None else _combine_rows(heads, indices, error)
            for index in reversed(range(len(layers))):
                error = error.mul_(activations[index + 1].sign_()) @ layers[index][0].T
            gradients.append(error[:, : points.shape[1]])
        return np.asarray(torch.cat(gradients).numpy() * (_INPUT_SCALE * self.scale))

    def _encode_outputs(self, outputs: np.ndarray) -> Tensor:
        scaled = (clip_to_finite(outputs) - self.center) / self.scale
        return torch.from_numpy(scaled.clip(-_MAX_SCALED_OUTPUT, _MAX_SCALED_OUTPUT)).float()

    def fit_heads(self, evaluations: Evaluations, rng: Generator) -> Self:
        """Return the network with each participant's output matrix fitted by ridge regression."""
        count = len(self.embeddings)
        size = min(_MAX_HEAD_ROWS, _HEAD_ROW_FACTOR * len(evaluations) // count + 1)
        order = evaluations.participants.argsort(stable=True)
        sample = sample_by_group(
            evaluations.participants[order], np.ones(len(order)), np.full(count, size), rng
        )
        rows = order[sample].reshape(-1, size)
        *layers, (matrix, _) = self._split_layers(self.weights)
        heads = matrix.repeat(count, 1, 1)
        for span in iterate_slices(len(rows), 2 * _ROWS_PER_CHUNK // size):
            participants = evaluations.participants[rows[span]]
            inputs = self._encode_inputs(evaluations.points[rows[span]], participants)
            hidden = _compute_activations(layers, inputs.flatten(0, 1), has_output_layer=False)[
                -1
            ].unflatten(0, participants.shape)
            residuals = self._encode_outputs(evaluations.outputs[rows[span]]) - hidden @ matrix
            hidden = hidden - hidden.mean(1, keepdim=True)
            gram = hidden.mT @ hidden
            diagonal = gram.diagonal(0, 1, 2)
            diagonal += _HEAD_RIDGE + _RELATIVE_RIDGE * diagonal.sum(1, keepdim=True)
            heads[participants[:, 0]] += torch.linalg.solve(gram, hidden.mT @ residuals)
        return replace(self, heads=heads)

    def train(self, evaluations: Evaluations, step_count: int, rng: Generator) -> Self:
        """Return the network after `step_count` more steps of Adam on `evaluations`."""
        rows = rng.integers(len(evaluations), size=(step_count, _ROWS_PER_STEP))
        targets = self._encode_outputs(evaluations.outputs[rows])
        inputs = self._encode_inputs(evaluations.points[rows], evaluations.participants[rows])
        weights = self.weights.clone()
        moments = self.moments.clone()
        gradient = torch.empty_like(self.weights)
        layers, layer_gradients = self._split_layers(weights), self._split_layers(gradient)
        first_moment, second_moment = moments
        for step, (batch, target) in enumerate(zip(inputs, targets, strict=True)):
            activations = _compute_activations(layers, batch)
            # The Huber gradient limits the effect of discontinuities in the model.
            error = activations[-1].sub_(target).clamp_(-_HUBER_DELTA, _HUBER_DELTA)
            for index in reversed(range(len(layers))):
                torch.mm(activations[index].T, error, out=layer_gradients[index][0])
                torch.sum(error, 0, out=layer_gradients[index][1])
                if index:
                    error = (error @ layers[index][0].T).mul_(activations[index].sign_())
            first_moment.lerp_(gradient.add_(_DENORMAL_GUARD), _FIRST_MOMENT_RATE)
            second_moment.lerp_(gradient.square_(), _SECOND_MOMENT_RATE)
            bias_correction = (1 - (1 - _SECOND_MOMENT_RATE) ** (self.step_count + step + 1)) ** 0.5
            rate = _LEARNING_RATE * (1 - _LEARNING_RATE_DECAY * step / step_count) * bias_correction
            weights.addcdiv_(first_moment, second_moment.sqrt().add_(_ADAM_EPSILON), value=-rate)
        return replace(
            self, weights=weights, moments=moments, step_count=self.step_count + step_count
        )


def _compute_activations(
    layers: Layers, inputs: Tensor, has_output_layer: bool = True
) -> list[Tensor]:
    """Return `inputs`, and then the activations of each layer."""
    activations = [inputs]
    for number, (matrix, bias) in enumerate(layers, 1):
        total = torch.addmm(bias, activations[-1], matrix)
        activations.append(total if has_output_layer and number == len(layers) else total.relu_())
    return activations


def _combine_rows(matrices: Tensor, indices: Tensor, vectors: Tensor) -> Tensor:
    """Return each of `vectors` times its matrix in `matrices`, without gathering the matrices."""
    height = matrices.shape[1]
    rows = indices[:, None] * height + torch.arange(height, device=indices.device)
    return torch.nn.functional.embedding_bag(
        rows, matrices.flatten(0, 1), per_sample_weights=vectors, mode="sum"
    )
