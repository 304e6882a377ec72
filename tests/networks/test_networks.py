import json
import pickle

import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError
from sentorder_torch.experts import Before, Covers, Follows
from sentorder_torch.networks import Transformer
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
