import json
import pickle

import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError
from sentorder_torch.experts.learned import Before, Covers, Follows
from sentorder_torch.networks import Lexical, Transformer
from sentorder_torch.networks.vocabulary import Vocabulary
from tests.stories import stories

KINDS = ["bert", "roberta", "distilbert", "albert", "mpnet", "deberta-v2", "modernbert"]


def orderer_of(network):
    return Orderer([each(network) for each in (Before, Follows, Covers)], score_method="likelihood").eval()


@pytest.fixture(params=["lexical", *KINDS])
def orderer(request, tiny_encoder, device):
    if request.param == "lexical":
        return Orderer.load(device=device)
    return orderer_of(Transformer.from_pretrained(tiny_encoder(request.param))).to(device)


@torch.no_grad()
def tables(orderer, texts):
    return orderer.experts[0].network(orderer.batch(texts).to(orderer.device))


AWKWARD = [
    *stories(9),
    [],
    [""],
    ["Alone in 1999."],
    ["", "...", "In 2004 Oslo won.", "橋が落ちた。", "Oslo, OSLO and oslo lost in 1987."],
    ["Der Hund läuft über die nasse Wiese.", "Dann bellt er laut und springt wieder zurück."],
    [f"The zebra {number} saw {number % 3} giraffes." for number in range(35)],
]


@pytest.mark.parametrize("sizes", [None, (16, 32, 16), (32, 48, 80)])
def test_the_fused_lexical_network_is_the_plain_one(sizes):
    orderer = Orderer.load()
    if sizes is not None:
        torch.manual_seed(0)
        vocabulary, pieces = Vocabulary(sizes[0]), orderer.batch(AWKWARD).text.pieces_of(orderer.experts[0].network)
        vocabulary.extend(pieces.values[::2, 0], pieces.values[:2, 0])
        orderer = orderer_of(Lexical(vocabulary, None, *sizes[1:]))
    batch = orderer.batch(AWKWARD)
    plain, fused = orderer.experts[0].network(batch), tables(orderer, AWKWARD)
    assert not fused.before[~batch.mask].any()  # which shows that the kernel ran
    pairs = batch.mask[:, :, None] & batch.mask[:, None]
    for ours, theirs, live in zip(fused[:4], plain[:4], (pairs, pairs, batch.mask, pairs), strict=True):
        torch.testing.assert_close(ours[live], theirs[live].detach(), atol=2e-5, rtol=1e-5)
    assert torch.equal(fused.unfamiliar, plain.unfamiliar)


@torch.no_grad()
def test_the_fused_network_is_the_plain_one_across_groups_of_texts_and_blocks_of_pairs():
    orderer = Orderer.load()
    network, sentences = orderer.experts[0].network, [each for text in stories(30) for each in text]
    batch = orderer.batch([sentences[:13], *[[]] * 60, *stories(12), sentences[:100], sentences[:1]])
    fused, plain = network(batch), network._tables(batch.text.pieces_of(network), batch.lengths, batch.mask)
    pairs = batch.mask[:, :, None] & batch.mask[:, None]
    for ours, theirs in zip((*fused[:4], *fused.coherence_logits), (*plain[:4], *plain.coherence_logits), strict=True):
        live = pairs if ours.ndim == 3 else batch.mask
        torch.testing.assert_close(ours[live], theirs[live], atol=2e-5, rtol=1e-5)


def test_the_built_in_model_gives_the_same_bits_in_any_batch():
    orderer = Orderer.load()
    alone, among = tables(orderer, AWKWARD[3:4]).before[0], tables(orderer, AWKWARD).before[3]
    assert torch.equal(alone, among[: len(alone), : len(alone)])


def test_tables_ignore_input_order_padding_and_other_texts(orderer):
    text, order = max(stories(9), key=len), [3, 0, 4, 2, 1]
    alone = tables(orderer, [text])
    among = tables(orderer, [["Short.", ""], [text[index] for index in order], [], text * 2])
    torch.testing.assert_close(among.opens[1, :5], alone.opens[0, order], atol=1e-4, rtol=0)
    for name in ("before", "follows", "covers"):
        expected = getattr(alone, name)[0][order][:, order]
        torch.testing.assert_close(getattr(among, name)[1, :5, :5], expected, atol=1e-4, rtol=0)


def test_a_network_is_stored_once_and_survives_saving_and_pickling(orderer, tmp_path):
    orderer.save(tmp_path)
    size = sum(each.nbytes for each in orderer.experts[0].state_dict().values())
    assert (tmp_path / "model.safetensors").stat().st_size < 1.5 * size
    scores = list(orderer.score_many(stories(3)))
    for copy in (Orderer.load(tmp_path, device=orderer.device), pickle.loads(pickle.dumps(orderer))):
        assert list(copy.score_many(stories(3))) == pytest.approx(scores, abs=1e-5)


def test_a_transformer_reads_to_the_end_or_refuses(tiny_encoder):
    orderer = orderer_of(Transformer.from_pretrained(tiny_encoder()))
    long = "the kite " * 50  # past both the tokenizer's truncation and the encoder's positions
    ends = [tables(orderer, [[long + end, "So."]]).before for end in ("broken", "mended")]
    assert not torch.equal(*ends)
    with pytest.raises(InputError, match="extract 1: the text has 10,200 tokens, and a transformer takes up to 8,192"):
        list(orderer.order_many([["So."], [long] * 100]))


def test_a_transformer_folder_cannot_name_code_to_run(tiny_encoder, tmp_path):
    orderer_of(Transformer.from_pretrained(tiny_encoder())).save(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    planted = {
        "auto_map": {"AutoModel": "mine.Model"},
        "_attn_implementation_internal": "x",
        "attn_implementation": "x",
    }
    config["components"][0]["config"]["encoder"] |= planted
    (tmp_path / "config.json").write_text(json.dumps(config))
    body = Orderer.load(tmp_path).experts[0].network.body
    assert (body.config._attn_implementation, hasattr(body.config, "auto_map")) == ("sdpa", False)


@pytest.mark.parametrize(("kind", "message"), [("t5", "is not an encoder"), ("gpt2", "cannot be used")])
def test_other_architectures_are_refused(tiny_encoder, kind, message):
    with pytest.raises(InputError, match=message):
        Transformer.from_pretrained(tiny_encoder(kind))


def test_a_batch_from_another_model_is_named():
    with pytest.raises(ValueError, match="the batch was not made for lexical"):
        Orderer.load()(Orderer.load("chronological").batch([["One.", "Two."]]))
