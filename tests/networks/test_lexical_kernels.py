"""The Triton kernels of the lexical network, against the PyTorch code that defines it."""

import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.data.sentences import Pieces
from sentorder_torch.networks.lexical import Lexical
from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.text import tokeniser as pieces
from tests.no_card import INTERPRETED, TRITON_DEVICES, compiling, needs_triton
from tests.texts import GREEK

pytestmark = needs_triton
TEXTS = [
    [
        "In 1999 Ada built kites, and the KITE that Ada built in 1987 flew over the harbour " * 2 + "wall.",
        "",
        "Kite",
        "They say that Ada sold the zorblat in 2004.",
    ],
    GREEK[:2],
]


def arguments(network, texts, device):
    batch = Orderer.load().batch(texts).to(device)
    return network.to(device), batch.text.pieces_of(network), batch.lengths, batch.mask


def narrow_network():
    """Its vectors do not fill a power of two, and it knows few words."""
    torch.manual_seed(0)
    words = Pieces(*map(torch.from_numpy, pieces.pieces(["the harbour wall"]))).values[:, pieces.WORD]
    vocabulary = Vocabulary(24)
    vocabulary.extend(words, words[:1])
    return Lexical(vocabulary, width=8, pair_width=8, has_coherence_logits=True).eval()


@pytest.mark.parametrize("device", TRITON_DEVICES)
@pytest.mark.parametrize("case", ["built-in", "long"])
@torch.no_grad()
def test_the_kernels_give_the_tables_of_the_definition(device, case):
    from sentorder_torch.networks import lexical_triton

    if case == "built-in":
        given = arguments(Orderer.load().experts[0].network, TEXTS, device)
    else:  # one stem is in too many sentences to count, and another in two that are far apart
        given = arguments(narrow_network(), [["Rain wall", *["Rain"] * 31, "Rain walls"]], device)
    found, expected = lexical_triton.tables(*given), Lexical._tables(*given)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    assert case == "long" or found.unfamiliar.tolist() == [False, True]


@pytest.mark.skipif(INTERPRETED, reason="the interpreter compiles nothing")
@torch.no_grad()
def test_the_kernels_compile():
    from sentorder_torch.networks import lexical_triton

    with compiling(90) as compiled:
        lexical_triton.tables(*arguments(Orderer.load().experts[0].network, TEXTS, "cpu"))
    assert len(compiled) == 6
