"""The model card that a shared model has in its README."""

import re
from collections.abc import Mapping

from .._version import __version__
from .panel import Panel

README = "README.md"
_BEGIN = "<!-- Written by sentorder-torch. What is between these two comments is replaced at each save. -->"
_END = "<!-- End of what sentorder-torch wrote. -->"
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_METADATA = {"library_name": "sentorder-torch", "tags": "[sentence-ordering, coherence]"}
# Other notes may hold the names of local files.
_FACTS = {
    "built_in": "A copy of the built-in model",
    "recipe": "Fitted with the recipe",
    "examples": "Training texts",
    "dev_examples": "Held-back texts",
    "dev_tau": "Kendall's tau on held-back texts (-1 to 1; 0 is chance)",
    "seed": "Seed",
}


def with_card(readme: str, panel: Panel, repository: str = "someone/name") -> str:
    """Return a README with a card for the model. One that its owner wrote is returned as it is.

    A new repository's README is empty or has only metadata, such as a licence, which is kept.
    """
    card = f"{_BEGIN}\n\n{_card(panel, repository)}\n{_END}"
    before, begun, rest = readme.partition(_BEGIN)
    if begun and _END in rest:
        return before + card + rest.partition(_END)[2]
    found = _FRONT_MATTER.match(readme)
    if readme[found.end() if found else 0 :].strip():
        return readme
    stated = found[1] if found else ""
    added = "".join(f"{key}: {value}\n" for key, value in _METADATA.items() if not re.search(f"(?m)^{key}:", stated))
    return f"---\n{stated}{added}---\n\n{card}\n"


def _card(panel: Panel, repository: str) -> str:
    notes = panel.settings.notes
    facts = {label: notes[key] for key, label in _FACTS.items() if notes.get(key) is not None}
    facts["Gives a confidence"] = "no" if panel.settings.calibration is None else "yes"
    facts["Scores coherence"] = "yes" if panel.can_judge else "no, only order"
    facts["Saved by"] = f"sentorder-torch {__version__}"
    weights = dict(zip(panel.names, panel.weights.tolist(), strict=True))
    return f"""\
# A model that orders sentences

It is for the Python package sentorder-torch. It is JSON and safetensors, and loading it runs no code from here.

```python
from sentorder_torch import Orderer

orderer = Orderer.from_pretrained("{repository}")
print(orderer.order("It was rebuilt in May. The bridge fell in March.").text)
```

```sh
sentorder order summaries.jsonl --model hf:{repository}
```

{_table("About the model", "Value", facts)}
It adds up what these parts, its experts, say about each pair of sentences.

{_table("Expert", "Weight", weights)}"""


def _table(left: str, right: str, rows: Mapping[str, object]) -> str:
    cells = {label: f"{value:.3g}" if isinstance(value, float) else value for label, value in rows.items()}
    return f"| {left} | {right} |\n|---|---|\n" + "".join(f"| {label} | {cell} |\n" for label, cell in cells.items())
