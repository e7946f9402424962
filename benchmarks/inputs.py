"""Made-up input of any size: stretches of real glosses joined at random, so no line is like one that was tuned on."""

import random
from xml.sax.saxutils import escape

from ungloss.corpus.tables.writing import write_table

TABLES = ("csv", "xlsx", "jsonl")


def write_inputs(folder, examples, count):
    """The same pairs as glosses.txt with texts.txt, as each kind of table, and as talk.eaf; others.txt is more text."""
    chance, rows, others = random.Random(count), [], []
    for _ in range(count):
        first, second = chance.sample(examples, 2)
        rows.append([joined(first.gloss, second.gloss, 4), joined(first.text, second.text, 7)])
        others.append(first.text)
    folder.mkdir()
    for name, lines in zip(("glosses", "texts", "others"), (*zip(*rows, strict=True), others), strict=True):
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for suffix in TABLES:
        write_table(folder / f"table.{suffix}", ["gloss", "text"], rows)
    (folder / "talk.eaf").write_text(as_elan(rows), encoding="utf-8")
    return folder


def joined(first, second, words):
    return " ".join(first.split()[:words] + second.split()[-words:])


def as_elan(rows):
    slots, tiers = [], {"Gloss right": [], "Gloss left": [], "Translation": []}

    def add(tier, start, end, value):
        first = len(slots)
        slots.extend(f'<TIME_SLOT TIME_SLOT_ID="ts{first + n}" TIME_VALUE="{t}"/>' for n, t in enumerate((start, end)))
        tiers[tier].append(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{first}" TIME_SLOT_REF1="ts{first}" '
            f'TIME_SLOT_REF2="ts{first + 1}"><ANNOTATION_VALUE>{escape(value)}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        )

    for number, (glosses, text) in enumerate(rows):
        start = number * 5000
        add("Translation", start, start + 4000, text)
        for place, gloss in enumerate(glosses.split()):
            for hand in ("Gloss right", "Gloss left")[: 1 + (place % 4 == 3)]:
                add(hand, start + place * 300, start + place * 300 + 250, gloss)
    body = "".join(f'<TIER TIER_ID="{name}">{"".join(items)}</TIER>' for name, items in tiers.items())
    return f"<ANNOTATION_DOCUMENT><HEADER/><TIME_ORDER>{''.join(slots)}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"
