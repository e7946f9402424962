"""How many facts a text loses or invents, by an export's lexicon."""

import json
from pathlib import Path


class Facts:
    def __init__(self, folder):
        self.lexicon = json.loads(Path(folder, "lexicon.json").read_bytes())

    def units(self, glosses):
        """Two glosses may make one word, and a label such as neg- has a meaning of its own."""
        rules, units = self.lexicon["units"], []
        for gloss in glosses:
            label, hyphen, stem = gloss.partition("-")
            if units and f"{units[-1]} {gloss}" in rules["compounds"]:
                units[-1] += f" {gloss}"
            else:
                units += filter(None, [label + hyphen, stem]) if label in rules["labels"] else [gloss]
        return units

    def faults(self, glosses, tokens):
        units, tokens, words_of = self.units(glosses), set(tokens), self.lexicon["words_of"]
        lost = [unit for unit in units if unit in self.lexicon["required"] and tokens.isdisjoint(words_of[unit])]
        gained = tokens.intersection(self.lexicon["content"]).difference(*(words_of.get(unit, ()) for unit in units))
        return len(lost) + len(gained)
