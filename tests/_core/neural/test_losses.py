"""Each loss and its gradient against the papers' equations, written densely with torch's own modules."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch import nn
from torch.distributions import Normal, kl_divergence

from sktopic._core.corpus import Block
from sktopic._core.neural import citations as citations_module
from sktopic._core.neural import decoder
from sktopic._core.neural.batches import Batch
from sktopic._core.neural.citations import Citations
from sktopic._core.neural.layers import Draws
from sktopic._core.neural.starts import Architecture, Walks, at_random
from sktopic._core.neural.training import parameters
from sktopic._core.topics import Embedding

CPU = torch.device("cpu")
D, V, K, T, L = 48, 25, 3, 4, 20
PERIODS = np.arange(D) % T
GAPS = [1.0, 3.0, 1.0]
TOPIC_VARIANCE, PREVALENCE_VARIANCE = 0.05, 0.2
COUNTS = np.random.default_rng(0).poisson(0.6, (D, V)).astype(np.float32)
DOCUMENTS = Block(sp.csr_matrix(COUNTS), PERIODS, CPU)
CITES = np.random.default_rng(1).random((D, D)) < 0.25


def draws():
    return Draws(np.random.default_rng(0), CPU)


def build(model, background_share=0.0):
    source = draws()
    embedding = Embedding.start(source.normal(V, L) / 3, torch.tensor(COUNTS.sum(0)), K + 1)
    walks = None if model == "etm" else Walks(torch.tensor(GAPS), TOPIC_VARIANCE, PREVALENCE_VARIANCE)
    architecture = Architecture(16, attention=model == "dsntm", train_embeddings=True)
    network = at_random(embedding, background_share, DOCUMENTS, architecture, walks, source).network
    # Many parameters start at zero or alike, which would hide mistakes.
    for tensor in parameters(network):
        tensor.data += 0.2 * source.normal(*tensor.shape or [1]).view_as(tensor)
    return network


def affine(layer, inputs):
    return inputs @ layer.weight + layer.bias


def normal(mean, log_variance):
    return Normal(mean, (log_variance / 2).exp())


def attend(topics):
    names = ["in_proj_weight", "in_proj_bias", "out_proj.weight", "out_proj.bias"]
    inward = (
        torch.cat([p.weight.T for p in topics.projections]),
        torch.cat([p.bias for p in topics.projections]),
    )
    weights = dict(zip(names, [*inward, topics.output.weight.T, topics.output.bias], strict=True))
    module = nn.MultiheadAttention(L, 10)
    states, attention = [nn.functional.layer_norm(topics.first, [L], topics.gain, topics.bias)], [None]
    for _ in range(1, T):
        queries, keys, values = affine(topics.splitter, torch.cat(states)).chunk(3, 1)
        output, mean_weights = torch.func.functional_call(module, weights, (queries[-K:], keys, values))
        states.append(nn.functional.layer_norm(states[-1] + output, [L], topics.gain, topics.bias))
        attention.append(mean_weights)
    states = torch.stack(states)
    return normal(affine(topics.mean, states), affine(topics.log_variance, states)), attention


def walk_topics(posterior):
    total = kl_divergence(Normal(posterior.mean[0], posterior.stddev[0]), Normal(0, 1)).sum()
    for t, gap in enumerate(GAPS, 1):
        # The divergence is quadratic in the previous vector, so two points give its expectation exactly.
        for side in (-1, 1):
            prior = Normal(
                posterior.mean[t - 1] + side * posterior.stddev[t - 1], (gap * TOPIC_VARIANCE) ** 0.5
            )
            total = total + kl_divergence(Normal(posterior.mean[t], posterior.stddev[t]), prior).sum() / 2
    return total


def walk_prevalence(prevalence, noise):
    lstm = nn.LSTM(4, 4, 3)
    weights = dict(zip(dict(lstm.named_parameters()), prevalence.lstm, strict=True))
    means = torch.tensor(np.stack([COUNTS[t == PERIODS].mean(0) for t in range(T)]))
    outputs, _ = torch.func.functional_call(lstm, weights, affine(prevalence.reader, means))
    path, total = [torch.zeros(K)], 0
    for output, variance in zip(outputs, [1, *np.multiply(GAPS, PREVALENCE_VARIANCE)], strict=True):
        step = normal(*(affine(prevalence.heads, output) + path[-1] @ prevalence.feedback).chunk(2))
        total = total + kl_divergence(step, Normal(path[-1], float(variance) ** 0.5)).sum()
        path.append(step.mean + step.stddev * noise.normal(K))
    return torch.stack(path[1:]), total


def cite(rows, proportions, attention, all_proportions):
    total = 0
    for row, own in zip(rows, proportions, strict=True):
        earlier = np.flatnonzero(PERIODS[row] > PERIODS)
        if CITES[row, earlier].sum() < 4:
            continue
        for other in earlier:
            s = PERIODS[other]
            portions = all_proportions[other] / all_proportions[s == PERIODS].sum(0)
            chance = own @ attention[PERIODS[row]][:, s * K : (s + 1) * K] @ portions
            total = total - (chance if CITES[row, other] else 1 - chance).log()
    return total


def dense_loss(model, network, rows, all_proportions=None):
    noise, latents, encoder = draws(), network.latents, network.encoder
    if model == "etm":
        vectors, centres, shared = latents.topic_vectors.expand(T, K, L), torch.zeros(T, K), 0
    else:
        if model == "dsntm":
            posterior, attention = attend(latents.topics)
        else:
            posterior = normal(latents.topics.mean, latents.topics.log_variance)
        vectors = posterior.mean + posterior.stddev * noise.normal(T, K, L)
        centres, shared = walk_prevalence(latents.prevalence, noise)
        shared = shared + walk_topics(posterior)
    x, centres = torch.tensor(COUNTS[rows]), centres[PERIODS[rows]]
    hidden = (x / x.sum(1, keepdim=True) @ encoder.from_terms + affine(encoder.from_period, centres)).relu()
    hidden = affine(encoder.hidden, hidden).relu()
    logits = normal(affine(encoder.mean, hidden), affine(encoder.log_variance, hidden))
    proportions = (logits.mean + logits.stddev * noise.normal(len(rows), K)).softmax(1)
    topics = (vectors @ network.decoder.term_vectors.T).softmax(2)[PERIODS[rows]]
    predicted = torch.einsum("dk,dkv->dv", proportions, topics)
    predicted = torch.lerp(predicted, torch.tensor(COUNTS.sum(0) / COUNTS.sum()), network.background_share)
    own = -(x * predicted.log()).sum() + kl_divergence(logits, Normal(centres, 1)).sum()
    if all_proportions is not None:
        own = own + cite(rows, proportions, attention, all_proportions)
    return (D / len(rows) * own + shared) / D


def assert_same_with_gradients(network, loss, expected):
    torch.testing.assert_close(loss, expected, rtol=1e-5, atol=0)
    tensors = list(parameters(network))
    for ours, theirs in zip(
        *(torch.autograd.grad(value, tensors) for value in (loss, expected)), strict=True
    ):
        torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4 * float(theirs.abs().max()) + 1e-6)


@pytest.mark.parametrize("model", ["etm", "detm", "dsntm"])
@pytest.mark.parametrize(
    ("rows", "background_share", "periods_at_once"),
    [(np.arange(D), 0.0, T), (np.arange(D), 0.3, 3), (np.array([7, 2, 4, 11, 3]), 0.0, 1)],
)
def test_loss_is_the_papers(model, rows, background_share, periods_at_once, monkeypatch):
    monkeypatch.setattr(decoder, "LOGITS_AT_ONCE", periods_at_once * V * (K + 1))
    network = build(model, background_share)
    batch = Batch.of(Block(DOCUMENTS.matrix, None, CPU) if model == "etm" else DOCUMENTS, rows)
    expected = dense_loss(model, network, batch.rows.numpy())
    assert_same_with_gradients(network, network.loss(batch, D, draws()), expected)


@pytest.mark.parametrize("rows", [np.arange(D), np.arange(5, 20), np.array([0, 4])])
def test_loss_with_citations_is_the_papers(rows):
    network, batch = build("dsntm"), Batch.of(DOCUMENTS, rows)
    citations, proportions = Citations(sp.csr_matrix(CITES), DOCUMENTS), draws().normal(D, K).softmax(1)
    citations.refresh(proportions, T)
    expected = dense_loss("dsntm", network, batch.rows.numpy(), proportions)
    assert_same_with_gradients(network, network.loss(batch, D, draws(), citations), expected)


def test_series_for_small_chances_keeps_its_bound(monkeypatch):
    source, periods = draws(), np.repeat([0, 1], [200, 10])
    documents = Block(sp.csr_matrix(np.ones((210, 1))), periods, CPU)
    citations = Citations(sp.csr_matrix(np.tri(210, k=-204)), documents)
    proportions, attention = (2 * source.normal(210, K)).softmax(1), [source.normal(K, K).softmax(1)]
    batch, losses, n_exact = Batch.of(documents, np.array([209])), [], []
    for threshold in (citations_module.LARGE_PORTION, 0):
        monkeypatch.setattr(citations_module, "LARGE_PORTION", threshold)
        citations.refresh(proportions, 2)
        losses.append(float(citations.loss(batch, proportions[209:], attention)))
        n_exact.append(len(citations.large[0]))
    assert n_exact[0] < 20 and n_exact[1] == 200
    assert losses[0] == pytest.approx(losses[1], abs=1.4e-4)


def test_prediction_uses_the_topics_that_were_trained():
    network = build("detm", 0.3)
    network.decoder.term_shifts = draws().normal(T, V)
    batch, mixture = Batch.of(DOCUMENTS, np.arange(D)), network.mixture()
    weights = draws().normal(D, K + 1).softmax(1)
    trained = network.decoder.log_likelihood(
        batch, weights[batch.rows], network.all_vectors(network.latents(None))
    )
    counts, table = mixture.table(DOCUMENTS)
    torch.testing.assert_close(trained, counts.values @ counts.dots(weights, table.detach()).log())


def test_a_term_far_below_a_millionth_is_still_scored_and_raised():
    vectors = torch.tensor([[[0.0], [30.0]]], requires_grad=True)
    batch = Batch.of(Block(sp.csr_matrix([[0.0, 1.0]]), None, CPU), np.array([0]))
    two_terms = decoder.Decoder(torch.tensor([[1.0], [0.0]]), torch.zeros(2, 2))
    log_likelihood = two_terms.log_likelihood(batch, torch.tensor([[0.0, 1.0]]), vectors)
    log_likelihood.backward()
    assert log_likelihood.item() == pytest.approx(-30)
    assert vectors.grad[0, 1].item() == pytest.approx(-1)
