"""The entity graph and the language model. The texts are model-written."""

import json
from itertools import permutations

import numpy as np
import pytest
import torch

from sentorder_torch import bench
from sentorder_torch.bench.entity_graph import OBJECT, OTHER, SUBJECT, entities
from sentorder_torch.errors import InputError
from tests.commands import write

CHAIN = ["Ann found a key.", "The key opened a box.", "The box held a map.", "The map showed an island."]
STORM = ["A storm hit the bridge.", "The mayor spoke about the storm.", "The bridge fell in the storm."]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The children broke two windows.", {"child": SUBJECT, "window": OBJECT}),
        ("In Oslo, the report blames the pilot.", {"oslo": OTHER, "report": SUBJECT, "pilot": OBJECT}),
        ("They report that the roof of the barn fell.", {"roof": SUBJECT, "barn": OTHER}),
        ("Ann didn't sell Ann's old car to Bob.", {"ann": SUBJECT, "car": OBJECT, "bob": OTHER}),
        ("It was 5.", {}),
        ("", {}),
    ],
)
def test_nouns_and_their_roles_are_found(sentence, expected):
    assert entities(sentence) == expected


@pytest.mark.parametrize(
    ("projection", "links"),  # from sentence 0 to 1, 0 to 2, and 1 to 2
    [("unweighted", (1, 1, 1)), ("weighted", (1, 2, 1)), ("syntactic", (3 * 1, 3 * 1 + 2 * 3, 1 * 1))],
)
def test_the_graph_scores_its_mean_out_degree(projection, links):
    assert bench.EntityGraph(projection, distance=False)(STORM) == pytest.approx(sum(links) / 3)
    assert bench.EntityGraph(projection)(STORM) == pytest.approx((links[0] + links[1] / 2 + links[2]) / 3)


def test_the_graph_finds_a_chain_but_not_its_direction():
    graph = bench.EntityGraph()
    shuffled = [CHAIN[index] for index in (2, 0, 3, 1)]
    assert [shuffled[index] for index in graph.order(shuffled)] in (CHAIN, CHAIN[::-1])
    details = bench.discrimination([CHAIN], "entity-graph", permutations=23).details["entity-graph"]
    assert (details["wins"], details["ties"], details["losses"]) == (22, 1, 0)
    assert bench.insertion([CHAIN], "entity-graph").results["entity-graph"]["accuracy_per_text"]["mean"] == 1


def test_ratings_name_the_baseline_and_leave_out_a_text_without_words():
    texts = [CHAIN, [CHAIN[index] for index in (0, 2, 1, 3)], CHAIN[::3], ["..."]]
    records = [{"sentences": text, "coherence": -rank} for rank, text in enumerate(texts)]
    report = bench.ratings(records[:3], "entity-graph:weighted")
    assert report.results["entity-graph:weighted"]["spearman_overall"]["mean"] == pytest.approx(1)
    assert report.details["entity-graph:weighted"]["baseline"]["projection"] == "weighted"
    assert report.signature != bench.ratings(records[:3], "entity-graph").signature
    assert bench.ratings(records, "entity-graph").details["entity-graph"]["unscored"] == 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A GPT-2 with random weights, which reads bytes."""
    import tokenizers
    import transformers

    alphabet = ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({each: at for at, each in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    sizes = {"vocab_size": len(alphabet), "n_positions": 128, "n_embd": 16, "n_layer": 1, "n_head": 2}
    path = tmp_path_factory.mktemp("lm")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.GPT2Config(**sizes, initializer_range=0.5, bos_token_id=0, eos_token_id=0)
        transformers.GPT2LMHeadModel(config).save_pretrained(path)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(path)
    return path


@pytest.fixture(scope="module")
def model(folder, device):
    return bench.LanguageModel(folder, device=device, beam=24)


def log_chance_of_last(model, tokens):
    with torch.no_grad():
        logits = model.network(torch.tensor([tokens[:-1]], device=model.device)).logits
    return logits[0, -1].log_softmax(0)[tokens[-1]].item()


def test_the_likelihood_is_the_librarys_own_whatever_the_padding(model):
    texts = [CHAIN, STORM[:1], ["橋が落ちた。", "雨だ。"]]
    for text, score in zip([" ".join(CHAIN), STORM[0], "橋が落ちた。雨だ。"], model.score_texts(texts), strict=True):
        tokens = torch.tensor([[0, *model.tokenizer(text)["input_ids"]]], device=model.device)
        assert score == pytest.approx(-model.network(tokens, labels=tokens).loss.item(), rel=1e-5)


def test_a_long_text_is_read_in_windows_that_score_each_token_once(folder):
    model = bench.LanguageModel(folder, context=4)
    tokens = [0, *model.tokenizer("abcdefg")["input_ids"]]
    spans = [(0, 2), (0, 3), (0, 4), (2, 5), (2, 6), (4, 7), (4, 8)]
    (total,), (count,) = model.log_likelihoods(["abcdefg"])
    assert count == 7
    assert total == pytest.approx(sum(log_chance_of_last(model, tokens[low:high]) for low, high in spans), rel=1e-5)


def test_odd_texts_are_read_as_text(model):
    assert model.log_likelihoods(["<end>", "", "a\ud800", "x" * 300])[1].tolist() == [5, 0, 2, 300]
    assert np.isnan(model.score_texts([[], [" "]])).all()
    assert (model.order([]), model.order(["One."]), model.place([], "One.")) == ([], [0], 0)


def test_a_wide_beam_finds_the_likeliest_order_and_the_best_place(model):
    orders = list(permutations(range(4)))
    scores = dict(zip(orders, model.score_orders(CHAIN, orders), strict=True))
    assert tuple(model.order(CHAIN)) == max(scores, key=scores.get)
    best = max((order for order in orders if [each for each in order if each != 3] == [0, 1, 2]), key=scores.get)
    assert model.place(CHAIN[:3], CHAIN[3]) == best.index(3)


def test_discrimination_counts_the_orders_that_are_less_likely(model):
    original, *rivals = model.score_orders(STORM, list(permutations(range(3))))
    assert bench.discrimination([STORM], model).details["system"]["wins"] == sum(original > each for each in rivals)


@pytest.mark.parametrize("protocol", ["ordering", "discrimination", "insertion", "lead", "ratings"])
def test_the_command_gives_what_python_does(sentorder, folder, protocol):
    records = [{"sentences": text, "coherence": rank} for rank, text in enumerate([CHAIN, STORM, CHAIN[:2]])]
    write("corpus.jsonl", *records)
    printed = sentorder(f"bench {protocol} corpus.jsonl --json --model entity-graph --model", f"LM=lm:{folder}").out
    systems = {"entity-graph": bench.EntityGraph(), "LM": bench.LanguageModel(folder)}
    assert json.loads(printed) == json.loads(getattr(bench, protocol)(records, systems).render("json"))


def test_faults_are_named(folder, tmp_path):
    import transformers

    with pytest.raises(InputError, match="projection must be one of"):
        bench.ordering([CHAIN], "entity-graph:roles")
    with pytest.raises(InputError, match="entity-graph only scores texts"):
        bench.repair([CHAIN], "entity-graph")
    with pytest.raises(InputError, match="lm: needs the name"):
        bench.ordering([CHAIN], "lm:")
    with pytest.raises(InputError, match="no such folder"):
        bench.LanguageModel(tmp_path / "missing")
    with pytest.raises(InputError, match="context must be at most 128"):
        bench.LanguageModel(folder, context=129)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=257, **sizes)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a causal language model"):
        bench.LanguageModel(tmp_path)
