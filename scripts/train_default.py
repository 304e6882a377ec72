"""Train the built-in model on the open corpora, and write it into the package.

A transformer is fitted first, as a teacher: about four minutes on an H100, and far longer on a CPU. What it says
of the training texts is kept in the file that --lessons names, and is read from there if the file exists.

Example: python scripts/train_default.py DATA/open --lessons lessons.npy --teacher-device cuda
"""

import argparse
import random
import re
from dataclasses import replace
from pathlib import Path

import torch
from distilling import LONGEST, Lessons, fit_teacher, write_lessons

from sentorder_torch import Extract, Orderer, bench
from sentorder_torch.encoders import Terms
from sentorder_torch.experts import Precedent, Succedent
from sentorder_torch.models import storage
from sentorder_torch.models.presets import DEFAULT_FOLDER
from sentorder_torch.networks import Lexical
from sentorder_torch.networks.lexical.vocabulary import Vocabulary
from sentorder_torch.text.lexicon import is_content_word
from sentorder_torch.training.loop.trainer import Setting, seeded
from sentorder_torch.training.loop.variation import Vary
from sentorder_torch.training.recipes.learning import Plan, learn, train_and_dev
from sentorder_torch.training.recipes.lexical import DIMENSIONS
from sentorder_torch.training.words import frequent, pretrained_vectors

WORD_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
REPEATS = {  # in an epoch, so that abstracts, news, reference works and stories all count
    "acl-abstracts.train": 2,
    "wikinews.train": 4,
    "wikipedia-leads": 1,
    "wikipedia-paragraphs": 1,
    "oanc": 1,
    "fairytales": 2,
    "storybooks": 8,
}
TITLED, TITLED_SHARE = ("acl-abstracts.train", "wikinews.train", "wikipedia-leads", "storybooks"), 0.1
DEV_TEXTS_OF_A_CORPUS = 400
COUNTED_ROWS = 92_000  # with the pretrained words, this fills 10 MB
SOURCE_WEIGHTS = [1.0, 2.0]  # precedent and succedent, in about the 2005 paper's ratio; no open corpus has sources


def read(folder: Path, name: str) -> list[Extract]:
    texts = bench.read_corpus(folder / f"{name}.jsonl.gz")
    return [replace(text, id=(name, number)) for number, text in enumerate(texts)]


def split(folder: Path, name: str, texts: list[Extract]) -> tuple[list[Extract], list[Extract]]:
    train, dev = train_and_dev(texts, read(folder, name.replace(".train", ".dev")) if ".train" in name else None, 0)
    return train, random.Random(0).sample(dev, min(len(dev), DEV_TEXTS_OF_A_CORPUS))


def synopses(stories: list[Extract]) -> list[Extract]:
    """The opening and a few later sentences: no open corpus has stories of summary length."""
    chance = random.Random(0)
    picks = (
        (story, chance.sample(range(1, len(story)), min(len(story) - 1, chance.randint(3, 7))))
        for story in stories * REPEATS["storybooks"]
    )
    return [story.rearranged(sorted([0, *later])) for story, later in picks]


def vary(text: Extract, chance: random.Random) -> Extract:
    """Real texts often start with a title, and the corpora have lost theirs; so some get one of their own words."""
    varied = Vary(LONGEST, thinned=0.1, lower_cased=0.25)(text, chance)
    words = [word for word in re.findall(r"[^\W\d]+", " ".join(varied.sentences[:2])) if is_content_word(word.lower())]
    if text.id[0] not in TITLED or len(words) < 8 or chance.random() > TITLED_SHARE:
        return varied
    title = " ".join(words[index] for index in sorted(chance.sample(range(min(len(words), 20)), chance.randint(3, 8))))
    if chance.random() < 0.4:
        title = (
            chance.choice(" -").join(chance.sample(words, chance.randint(1, 3))) + chance.choice(":|-") + " " + title
        )
    if not varied.sentences[0].islower():
        title = title.title() if chance.random() < 0.6 else title[0].upper() + title[1:]
    return replace(varied, sentences=[title, *varied.sentences])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of the open corpora")
    parser.add_argument("--lessons", type=Path, required=True)
    parser.add_argument("--teacher-device", default="cpu")
    parser.add_argument("--output", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()

    corpora = {name: read(arguments.corpora, name) for name in REPEATS}
    texts = [text for corpus in corpora.values() for text in corpus]
    if not arguments.lessons.exists():
        teacher = fit_teacher(corpora, read(arguments.corpora, "wikinews.dev"), arguments.teacher_device)
        write_lessons(teacher, texts, arguments.lessons)

    parts = {name: split(arguments.corpora, name, corpus) for name, corpus in corpora.items()}
    distinct = [text for train, _ in parts.values() for text in train]
    train = [text for name, times in REPEATS.items() for text in parts[name][0] * times]
    train += synopses(parts["storybooks"][0])
    dev = [text for _, held_back in parts.values() for text in held_back]
    plan = Plan(
        arguments.epochs,
        64,
        {"learning_rate": 3e-3, "word_learning_rate": 0.1},
        vary,
        teacher=Lessons(texts, arguments.lessons),
    )
    setting = Setting(torch.device("cpu"), on_epoch=lambda epoch, tau: print(f"epoch {epoch}: tau {tau}"))
    with seeded(setting):
        network = Lexical(Vocabulary(DIMENSIONS))
        vectors = pretrained_vectors(WORD_VECTORS, distinct, 3)
        network.vocabulary.extend(*frequent(distinct, None, 8, COUNTED_ROWS), vectors)
        network.regularise(dropout=0.05, word_dropout=0.05)
        learned = learn(network, train, dev, plan, setting)
    network.vocabulary.absorb_prior()

    terms = Terms()
    experts = [*learned.panel.experts, Precedent(terms), Succedent(terms)]
    model = Orderer(experts, [*learned.weights.tolist(), *SOURCE_WEIGHTS], **learned.panel.settings.as_dict())
    model.notes.update(recipe="lexical", word_vectors=WORD_VECTORS, examples=len(distinct), corpora=REPEATS)
    storage.save(model, arguments.output, compact=True)
    print(f"{sum(each.stat().st_size for each in arguments.output.iterdir()):,} bytes in {arguments.output}")


if __name__ == "__main__":
    main()
