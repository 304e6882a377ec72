"""The words of the built-in lexical network, in every language, and the pretrained vectors that they start from."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from sentorder_torch import Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.data.sentences import Pieces, bigrams, index_in
from sentorder_torch.networks.vocabulary import Vocabulary, WordVectors
from sentorder_torch.runtime.hub import pretrained
from sentorder_torch.text.tokeniser import WORD, pieces
from sentorder_torch.training.words import frequent, pretrained_vectors

from .corpora import ONLY_ORDERED, Corpora, drawn, language_of

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_WIDTH, MULTILINGUAL_WIDTH = 192, 128
"""A word's pretrained vector has a part from each model, and zeros for a part that it lacks."""
_DIMENSIONS = 64
_ROWS = {"en": 116_000, "ko": 13_000, "ru": 13_000, "ar": 13_000, "ja": 11_000, "zh": 11_000}
_ROWS |= dict.fromkeys(ONLY_ORDERED, 2000)
_USUAL_ROWS = 8500
_ENGLISH_WORDS_IN_BOTH = 12_000
_UNSPACED, _COMMON_CHARACTERS = ("ja", "zh"), 12  # most frequent characters are parts of content words
_FOREIGN_RATIO = 20
"""A word is foreign if another language uses it this many times as often as English does."""


def built_in_vocabulary(corpora: Corpora) -> Vocabulary:
    texts = defaultdict(list)
    english = dict.fromkeys(tuple(text.sentences[:12]) for text in drawn(corpora, 215_000, random.Random(0)))
    texts["en"] = list(map(Extract, english))
    for name, own in corpora.items():
        if language_of(name) != "en":
            texts[language_of(name)] += [Extract(text.sentences[:16]) for text in own]
    found = {
        language: frequent(own, None, 8 if language == "en" else 4, _ROWS.get(language, _USUAL_ROWS))
        for language, own in texts.items()
    }
    english_vectors = pretrained_vectors(ENGLISH_MODEL, texts["en"], 25)
    keys = torch.cat([english_vectors.words, *(each.hashes for each in found.values())]).unique()

    rates = {language: _rates(keys, own[:: 1 + len(own) // 40_000]) for language, own in texts.items()}
    in_english = rates.pop("en")
    is_foreign = torch.stack(list(rates.values())).amax(0) > _FOREIGN_RATIO * (in_english + 1e-6)
    common = torch.cat([found[each].common[: _COMMON_CHARACTERS if each in _UNSPACED else None] for each in rates])
    common = torch.cat([found["en"].common, common[torch.isin(common, keys[is_foreign])]])

    in_both = keys[in_english.argsort(descending=True)[:_ENGLISH_WORDS_IN_BOTH]]
    wanted = {language: in_both if language == "en" else each.hashes for language, each in found.items()}
    multilingual = _multilingual_vectors({each: _spellings(wanted[each], texts[each], each) for each in texts})
    words = torch.cat([english_vectors.words, multilingual.words]).unique()
    vectors = torch.zeros(len(words), ENGLISH_WIDTH + MULTILINGUAL_WIDTH)
    vectors[index_in(words, english_vectors.words), :ENGLISH_WIDTH] = english_vectors.vectors[:, -ENGLISH_WIDTH:]
    vectors[index_in(words, multilingual.words), ENGLISH_WIDTH:] = multilingual.vectors

    vocabulary = Vocabulary(_DIMENSIONS, is_multilingual=True)
    vocabulary.extend(keys, common, WordVectors(words, vectors))
    vocabulary.foreign = torch.zeros_like(vocabulary.common).index_fill(0, vocabulary.rows(keys[is_foreign]), True)
    return vocabulary


def _rates(keys: Tensor, texts: Sequence[Extract]) -> Tensor:
    """Return the share of the texts' pieces that is each of the `[V]` ascending keys."""
    hashes = torch.from_numpy(pieces([each for text in texts for each in text.sentences])[0][:, WORD].copy())
    return index_in(keys, hashes).bincount(minlength=len(keys) + 1)[:-1] / len(hashes)


def _spellings(wanted: Tensor, texts: Sequence[Extract], language: str) -> dict[int, str]:
    """Return the commonest spelling of each hash that is of a word, or of two characters in a script without spaces."""
    pattern = r"(?=([^\W\d]))(?=([^\W\d]{2})?)" if language in _UNSPACED else r"([^\s\d!-/:-@«»“”،।]+)()"
    sample = (each for text in texts[:: 1 + len(texts) // 40_000] for each in text.sentences)
    counts = Counter(word for each in sample for found in re.findall(pattern, each) for word in found if word)
    words = [word for word, count in counts.most_common() if count > 1]
    text = Pieces(*map(torch.from_numpy, pieces(words)))
    last = text.counts.cumsum(0) - 1
    hashes = text.values[last, WORD].where(text.counts == 1, bigrams(text.values[:, WORD], text.places()[1])[last])
    is_kept = torch.isin(hashes, wanted) & (text.counts > 0) & (text.counts <= 1 + (language in _UNSPACED))
    return {int(hashes[at]): words[at] for at in reversed(is_kept.nonzero()[:, 0].tolist())}


@torch.no_grad()
def _multilingual_vectors(spellings: dict[str, dict[int, str]]) -> WordVectors:
    """Encode each word as a sentence, which places it near its translations. Input embeddings do so far less."""
    tokenizer, model = pretrained(MULTILINGUAL_MODEL)
    model = model.eval()
    by_hash: dict[int, Tensor] = {}
    for own in spellings.values():
        new = [each for each in own if each not in by_hash]
        ids = dict(zip(new, tokenizer([own[each] for each in new])["input_ids"], strict=True))
        new.sort(key=lambda each: len(ids[each]))
        parts = []
        for chunk in chunked(new, 256):
            batch = tokenizer.pad({"input_ids": [ids[each] for each in chunk]}, return_tensors="pt")
            states = model(**batch).last_hidden_state
            parts.append(normalize((states * batch["attention_mask"][..., None]).sum(1)))
        vectors = torch.cat(parts)
        by_hash.update(zip(new, vectors - vectors.mean(0), strict=True))  # the mean says only which language it is
    vectors = torch.stack(list(by_hash.values()))
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -MULTILINGUAL_WIDTH:]
    return WordVectors(torch.tensor(list(by_hash)), normalize(vectors @ axes) * MULTILINGUAL_WIDTH**0.5)
