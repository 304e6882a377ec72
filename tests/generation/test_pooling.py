import math

import pytest
import torch

from sentorder_torch.generation import pool_sentences, sentence_ids


def test_tokens_are_pooled_by_sentence(tiny_encoder):
    import transformers

    texts = ["Dr. Ada left 😀.  The kite was broken.", "", "So."]
    tokens = transformers.AutoTokenizer.from_pretrained(tiny_encoder())(
        texts, padding=True, truncation=False, return_offsets_mapping=True, return_tensors="pt"
    )
    ids = sentence_ids(texts, tokens["offset_mapping"])
    assert ids.tolist() == [[-1, *[0] * 6, *[1] * 5, -1], [-1] * 13, [-1, 0, 0, *[-1] * 10]]
    states = torch.arange(13.0).expand(3, 13).where(ids >= 0, math.nan)[:, :, None].requires_grad_()
    embeddings, mask = pool_sentences(states, ids)
    torch.testing.assert_close(embeddings[:, :, 0], torch.tensor([[3.5, 9], [0, 0], [1.5, 0]]))
    assert mask.tolist() == [[True, True], [False, False], [True, False]]
    embeddings.sum().backward()
    assert torch.equal(states.grad[:, :, 0] > 0, ids >= 0)
    with pytest.raises(ValueError, match="a text has 2 sentences, and width is 1"):
        pool_sentences(states, ids, 1)
