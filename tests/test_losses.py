"""The training path on tensors: gradients, padding, masks, precision and compilation."""

import math
from functools import partial
from itertools import combinations

import pytest
import torch

from sentorder_torch import Batch, Orderer, OrderingHead, losses, metrics, ops
from sentorder_torch.experts import Precedent, Succedent, Topical
from sentorder_torch.ops import operators
from sentorder_torch.ops.padding import pair_mask
from sentorder_torch.ops.problem import Problem
from tests import plain
from tests.ops.test_greedy import RULES, build

LOSSES = [losses.listwise, losses.pairwise, losses.agreement]
ORDER = torch.tensor([[2, 0, 3, 1], [1, 0, -1, -1], [0, -1, -1, -1], [-1] * 4])
LENGTHS = (ORDER >= 0).sum(1)
HOLES = torch.tensor([[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 0]]).bool()
SLOTS = torch.tensor([[0, 1, 2, 3], [1, 3, 0, 2], [2, 0, 1, 3], [0, 1, 2, 3]])


def random(*shape, seed=0, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def in_slots(order):
    return SLOTS.to(order.device).gather(1, order.clamp(min=0)).where(order >= 0, -1)


def test_the_pair_losses_match_their_definitions():
    tables, starts, weights = random(len(RULES), 1, 4, 4), random(len(RULES), 1, 4), random(len(RULES)).tolist()
    rules, order = RULES[1:], ORDER[0].tolist()
    experts = [
        plain.contextual_expert(table[0].tolist(), *rule, start[0].tolist())
        for rule, table, start in zip(rules, tables[1:], starts[1:], strict=True)
    ]
    given = build(rules, tables[1:], starts[1:]), ORDER[:1]
    expected = sum(weight * plain.loss(each, order) for weight, each in zip(weights[1:], experts, strict=True))
    assert losses.agreement(*given, weights=weights[1:]).item() == pytest.approx(expected)
    experts.insert(0, plain.pairwise_expert(tables[0, 0].tolist()))
    margins = [plain.pi(experts, weights, order[i], [order[j]], order[:i]) / 2 for i, j in combinations(range(4), 2)]
    found = losses.pairwise(build(RULES, tables, starts), ORDER[:1], weights=weights, temperature=2)
    assert found.item() == pytest.approx(sum(math.log1p(math.exp(-each)) for each in margins) / 6)


def test_short_extracts_stay_out_of_the_mean():
    logits = random(4, 4, 4)
    each = losses.listwise(logits, ORDER, reduction="none")
    assert each.tolist() == pytest.approx((-ops.log_prob(logits, ORDER) / torch.tensor([3, 1, 1, 1])).tolist())
    assert losses.listwise(logits, ORDER).item() == pytest.approx(each.sum().item() / 2)
    assert [loss(logits[2:], ORDER[2:]).item() for loss in LOSSES] == [0, 0, 0]


def ranks(preferences, order, lengths=None, **options):
    return ops.soft_ranks(preferences, LENGTHS if lengths is None else lengths, **options).square()


@pytest.mark.parametrize("loss", [*LOSSES, ranks])
def test_gradients_are_true_and_padding_gets_zero(loss):
    def run(tables, starts, weights):
        return loss(build(RULES, tables, starts), ORDER, weights=weights, sign_temperature=0.5).sum()

    inputs = [random(len(RULES), 4, 4, 4), random(len(RULES), 4, 4, seed=1), random(len(RULES), seed=2)]
    assert torch.autograd.gradcheck(run, [each.clone().requires_grad_() for each in inputs], fast_mode=True)
    unread = ~pair_mask(LENGTHS, 4).expand_as(inputs[0]), (ORDER < 0).expand_as(inputs[1])
    poisoned = [each.masked_fill(mask, math.nan).requires_grad_() for each, mask in zip(inputs, unread, strict=False)]
    assert run(*poisoned, inputs[2]) == run(*inputs)
    run(*poisoned, inputs[2]).backward()
    for each, mask in zip(poisoned, unread, strict=True):
        assert each.grad.isfinite().all()
        assert not each.grad[mask].any()


def test_a_cold_sign_is_the_hard_one_and_samples_follow_a_warm_one():
    preferences = build(RULES[1::2], random(3, 4, 4, 4), random(3, 4, 4))
    hard, cold = (ops.log_prob(preferences, ORDER, sign_temperature=each) for each in (0, 1e-6))
    torch.testing.assert_close(cold, hard)
    generator = torch.Generator().manual_seed(0)
    drawn = ops.sample_with_log_prob(preferences, LENGTHS, samples=20_000, sign_temperature=2, generator=generator)
    hits = (drawn.orders[0] == ORDER[0]).all(1)
    warm = ops.log_prob(preferences, ORDER, sign_temperature=2)[0].item()
    assert hits.float().mean().item() == pytest.approx(math.exp(warm), abs=0.006)
    assert drawn.log_probs[0, hits].unique().tolist() == pytest.approx([warm])


def test_a_mask_with_holes_gives_what_right_padding_does(device):
    tables, starts = random(len(RULES), 4, 4, 4).to(device), random(len(RULES), 4, 4).to(device)
    order, mask, before = ORDER.to(device), HOLES.to(device), torch.zeros(4, 4, 4, dtype=torch.bool, device=device)
    before[1, 1, 0] = True
    packed = Problem.of(build(RULES, tables, starts), LENGTHS, must_precede=before)
    holed = packed.rearranged(SLOTS.argsort(1).to(device))
    ours, theirs = ({"must_precede": each.must_precede} for each in (holed, packed))
    for decode in (ops.greedy, ops.beam, ops.exact, ops.consensus, lambda *x, **y: ops.top_k(*x, **y).orders[:, 1]):
        expected = in_slots(decode(packed.preferences, LENGTHS, **theirs))
        assert torch.equal(decode(holed.preferences, mask.long(), **ours), expected)
    drawn = ops.sample(holed.preferences, mask, generator=torch.Generator().manual_seed(1))
    expected = ops.sample(packed.preferences, LENGTHS, generator=torch.Generator().manual_seed(1))
    assert torch.equal(drawn, in_slots(expected))
    for loss in (*LOSSES, ops.log_prob):
        torch.testing.assert_close(loss(holed.preferences, in_slots(order), mask), loss(packed.preferences, order))
    soft = ops.soft_ranks(holed.preferences, mask).gather(1, SLOTS.to(device))
    torch.testing.assert_close(soft, ops.soft_ranks(packed.preferences, LENGTHS))
    for metric in map(vars(metrics).get, metrics.__all__):
        torch.testing.assert_close(metric(drawn, in_slots(order), mask), metric(expected, order), equal_nan=True)
    with pytest.raises(ValueError, match=r"order\[1\] is not a permutation"):
        ops.log_prob(holed.preferences, order, mask)


def test_self_critical_estimates_the_gradient_of_the_expected_reward():
    logits, orders = random(1, 3, 3).requires_grad_(), torch.tensor([[0, 1, 2], [0, 2, 1], [1, 0, 2]])
    orders, reference = torch.cat([orders, orders.flip(1)]), torch.tensor([[2, 0, 1]])
    expected = ops.log_prob(logits.expand(6, 3, 3), orders).exp() * metrics.kendall_tau(orders, reference.expand(6, 3))
    reward = partial(metrics.kendall_tau, reference=reference.expand(10_000, 3))
    loss = losses.self_critical(logits.expand(10_000, 3, 3), reward, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        torch.autograd.grad(loss, logits), torch.autograd.grad(-expected.sum(), logits), atol=0.005, rtol=0
    )


def step(head, orderer, embeddings, mask, order, reward=True):
    """Everything that a training step may do, unchecked."""
    size, width, _ = embeddings.shape
    places = torch.arange(width, device=mask.device).expand(size, width)
    batch = Batch.from_embeddings(
        embeddings,
        mask,
        dates=places % 3,
        documents=places * 0,
        positions=places,
        source_embeddings=embeddings[:, None],
        source_lengths=mask[:, None],
        check_values=False,
    )
    batch = batch.narrow(places, check_values=False)
    order = batch.from_slots(order)
    preferences, options = head(batch) + orderer.preferences(batch), {"sign_temperature": 0.1, "check_values": False}
    loss = sum(each(preferences, order, **options) for each in LOSSES)
    loss = loss + ops.soft_ranks(preferences, batch.lengths, **options).square().mean()
    if reward:
        score = orderer.scorer(batch, check_values=False)
        loss = loss + losses.self_critical(preferences, score, batch.lengths, samples=2, **options)
    predicted = ops.greedy(preferences, batch.lengths, must_precede=orderer.must_precede(batch), check_values=False)
    return loss, metrics.kendall_tau(predicted, order, check_values=False), orderer(batch, check_values=False)


def inputs(device="cpu", dtype=torch.float32):
    torch.manual_seed(0)
    head, orderer = OrderingHead(8, width=8, pair_width=4, dropout=0), Orderer.load("bollegala2005")
    embeddings = random(4, 4, 8).masked_fill(~HOLES[:, :, None], math.nan).to(device, dtype).requires_grad_()
    return head.to(device, dtype), orderer.to(device), embeddings, HOLES.to(device), in_slots(ORDER).to(device)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_a_step_in_other_precisions(device, dtype):
    expected = step(*inputs(device), reward=False)[0].item()
    arguments = inputs(device, torch.float64 if dtype == torch.float64 else torch.float32)
    with torch.autocast(device, dtype, enabled=False) if dtype == torch.float64 else torch.autocast(device, dtype):
        loss, with_reward = step(*arguments, reward=False)[0], step(*arguments)[0]
    assert loss.item() == pytest.approx(expected, rel=0.02)
    assert loss.dtype == torch.promote_types(dtype, torch.float32)
    with_reward.backward()
    gradient = arguments[2].grad
    assert gradient.isfinite().all()
    assert gradient[:2].any(2).tolist() == HOLES[:2].tolist()


def test_a_step_reads_no_values_and_runs_in_inference_mode():
    step(*inputs("meta"))[0].backward()
    with torch.inference_mode():
        inferred = step(*inputs(), reward=False)
    torch.testing.assert_close(inferred, step(*inputs(), reward=False), equal_nan=True)


@pytest.mark.gpu
def test_a_step_never_waits_for_the_gpu():
    arguments = inputs("cuda")
    step(*arguments)  # the kernel's first use checks it against PyTorch
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(*arguments)[0].backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert arguments[2].grad.isfinite().all()


@pytest.mark.slow
def test_a_step_compiles_as_one_graph(device):
    eager, compiled = inputs(device), inputs(device)
    results = []
    for run, arguments in ((step, eager), (torch.compile(step, fullgraph=True, backend="aot_eager"), compiled)):
        torch.manual_seed(1)
        results.append(run(*arguments))
        results[-1][0].backward()
    torch.testing.assert_close(*results, equal_nan=True)
    torch.testing.assert_close(compiled[2].grad, eager[2].grad)


def test_one_graph_serves_many_shapes():
    graphs, head = [], OrderingHead(8, width=8, pair_width=4)

    def run(embeddings, mask, order):
        preferences = head(embeddings, mask)
        return losses.listwise(preferences, order, mask), ops.greedy(preferences, mask)

    compiled = torch.compile(run, fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph)
    for width in range(3, 14):
        order = torch.arange(width).repeat(width + 20, 1)
        compiled(torch.randn(*order.shape, 8), order >= 0, order)
    assert len(graphs) <= 2


def test_listwise_ignores_only_the_constraints_that_the_order_breaks():
    logits, before = random(1, 4, 4), torch.zeros(2, 1, 4, 4, dtype=torch.bool)
    before[:, 0, 0, 1] = before[1, 0, 3, 2] = True
    kept, with_broken = (losses.listwise(logits, ORDER[:1], must_precede=each) for each in before)
    assert kept == with_broken < losses.listwise(logits, ORDER[:1])


@pytest.mark.slow
def test_inductor_compiles_the_loss_and_every_decoder_with_their_checks(device):
    def run(logits, order):
        decoded = [decode(logits.mT, LENGTHS.to(device)) for decode in (ops.greedy, ops.beam, ops.exact, ops.consensus)]
        return losses.listwise(logits, order), decoded

    logits, order = random(4, 4, 4, dtype=torch.float32).to(device).requires_grad_(), ORDER.to(device)
    compiled = torch.compile(run, fullgraph=True)
    found, expected = compiled(logits, order), run(logits, order)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each[0], logits) for each in (found, expected)))
    with pytest.raises(ValueError, match="must be finite"):
        compiled(logits.detach().mul(math.nan).requires_grad_(), order)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("greedy", ["auto", True]),
        ("top_k", [3, 8, "agreement", "auto", True]),
        ("exact", ["likelihood", 1 << 20, "auto", True]),
        ("net_precedence", ["numba", True, 8, 1.0, 0]),
        ("sample", [torch.full((4, 4, 2), 0.5, dtype=torch.float64), 1.0, True]),
    ],
)
def test_the_operators_keep_to_their_schemas_and_fakes(name, options):
    problem = Problem.of(build(RULES, random(len(RULES), 4, 4, 4), [None] * len(RULES)), LENGTHS)
    results = torch.library.opcheck(getattr(torch.ops.sentorder, name), (*operators.parts_of(problem), *options))
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("expert", [Topical, Precedent, Succedent])
def test_a_soft_sign_lets_gradients_reach_the_encoder_through_the_papers_experts(expert):
    positions = torch.tensor([[1, 2, 1, 3]])
    documents, order = torch.tensor([[0, 0, 1, 1]]), ORDER[:1]

    def loss(sources, sign_temperature=0.3):
        embeddings = sources[0, documents, positions]
        batch = Batch.from_embeddings(embeddings, documents=documents, positions=positions, source_embeddings=sources)
        return losses.listwise(expert()(batch), order, sign_temperature=sign_temperature)

    sources = random(1, 2, 5, 6).requires_grad_()
    assert torch.autograd.gradcheck(loss, sources)
    assert torch.autograd.grad(loss(sources), sources)[0].abs().sum() > 0.01
    assert not loss(sources, 0).requires_grad


def test_the_head_is_blind_to_input_order_and_learns_from_a_reward():
    torch.manual_seed(0)
    head, embeddings = OrderingHead(4, width=16, pair_width=8, dropout=0), torch.randn(64, 5, 4)
    reward = partial(metrics.kendall_tau, reference=embeddings[:, :, 0].argsort(1))
    optimiser = torch.optim.Adam(head.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        losses.self_critical(head(embeddings), reward).backward()
        optimiser.step()
    order = ops.greedy(head(embeddings))
    assert reward(order).mean() > 0.85
    assert torch.equal(4 - ops.greedy(head(embeddings.flip(1))), order)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: losses.listwise(x, ORDER, reduction="average"), "reduction must be one of"),
        (lambda x: losses.pairwise(x, ORDER, sign_temperature=-1), "sign_temperature must be"),
        (lambda x: ops.greedy(x, HOLES.float()), "a mask must be bool or integer"),
        (lambda x: ops.greedy(x, HOLES[:, :3]), r"a mask must have shape \[4, 4\]"),
        (lambda x: losses.self_critical(x, lambda order: order.sum()), r"reward must return a tensor of shape \[4\]"),
        (lambda x: OrderingHead(8)(x), r"embeddings must have shape \[B, n, 8\]"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(torch.zeros(4, 4, 4))
