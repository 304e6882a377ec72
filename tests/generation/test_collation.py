import pytest
import torch

from sentorder_torch import OrderingHead, losses
from sentorder_torch.errors import InputError
from sentorder_torch.generation import ExtractorCollator, pool_sentences, sentence_ids

SENTENCES = ["Ada left. Ben left", "", "the kite was broken"]  # a splitter would cut them otherwise
CLUSTER = {
    "documents": [
        {"id": "a", "sentences": ["One two.", "Three.", "Four five six."]},
        {"id": "b", "sentences": ["Up."]},
    ],
    "sentences": [{"doc": "a", "index": 2}, {"doc": "b", "index": 0}, {"doc": "a", "index": 0}],
}


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    import transformers

    return transformers.AutoTokenizer.from_pretrained(tiny_encoder())


def offsets(tokenizer, **options):
    return tokenizer([" ".join(SENTENCES)], padding=True, return_offsets_mapping=True, return_tensors="pt", **options)


def test_sentences_that_are_given_are_not_split_again(tokenizer):
    ids = sentence_ids([SENTENCES], offsets(tokenizer, truncation=False)["offset_mapping"])
    assert ids.tolist() == [[-1, *[0] * 5, *[2] * 4, -1]]


def test_truncation_leaves_sentences_out_or_carries_them_to_more_rows(tokenizer):
    ids = sentence_ids([SENTENCES], offsets(tokenizer, truncation=True, max_length=6)["offset_mapping"])
    assert pool_sentences(torch.ones(1, 6, 1), ids, 3).mask.tolist() == [[True, False, False]]
    tokens = offsets(tokenizer, truncation=True, max_length=6, return_overflowing_tokens=True)
    ids = sentence_ids([SENTENCES], tokens["offset_mapping"], text_of_row=tokens["overflow_to_sample_mapping"])
    assert ids[ids >= 0].tolist() == [0] * 5 + [2] * 4
    with pytest.raises(ValueError, match="text_of_row"):
        sentence_ids([SENTENCES], tokens["offset_mapping"])


def test_a_batch_names_the_candidates_and_the_summary(tokenizer):
    batch = ExtractorCollator(tokenizer)([CLUSTER, {"sentences": ["Two.", "One."], "references": [[1, 0]]}])
    assert batch.rows.tolist() == [[0, 0, 0, 1], [2, 3, -1, -1]]
    assert batch.documents.tolist() == [[0, 0, 0, 1], [0, 1, -1, -1]]
    assert batch.positions.tolist() == [[0, 1, 2, 0], [0, 0, -1, -1]]
    assert batch.summary.tolist() == [[2, 3, 0], [1, 0, -1]]
    places = torch.arange(batch.input_ids.numel()).view(*batch.input_ids.shape, 1).float()
    assert batch.to("cpu").pool(places)[:, :, 0].tolist() == [[2, 4.5, 7.5, 12.5], [23.5, 34.5, 0, 0]]


def test_a_sentence_that_is_cut_off_leaves_the_summary(tokenizer):
    batch = ExtractorCollator(tokenizer, max_length=6)([CLUSTER])
    assert (batch.positions.tolist(), batch.summary.tolist()) == ([[0, 1, 0]], [[2, 0, -1]])


def test_the_loss_of_an_ordering_head_reaches_the_encoder(tokenizer, tiny_encoder):
    import transformers

    encoder = transformers.AutoModel.from_pretrained(tiny_encoder())
    batch = ExtractorCollator(tokenizer)([["Ada left.", "Ben came.", "So."], ["It fell.", "It rose."]])
    embeddings = batch.pool(encoder(batch.input_ids, batch.attention_mask).last_hidden_state)
    losses.listwise(OrderingHead(32)(embeddings, batch.mask), batch.summary).backward()
    assert encoder.embeddings.word_embeddings.weight.grad.abs().sum() > 0


def test_bad_input_is_named(tokenizer):
    with pytest.raises(InputError, match="a fast one"):
        ExtractorCollator(str.split)
    with pytest.raises(InputError, match="no sentences"):
        ExtractorCollator(tokenizer)([[]])
