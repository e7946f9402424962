from itertools import count
from xml.sax.saxutils import escape, quoteattr

import pytest

from ungloss.errors import LineError


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def eaf(write):
    """Write an ELAN file. A tier is its name, or (name, participant), with a list of (start, end, value)."""

    def eaf(tiers, name="talk.eaf", extra="", extra_slots=""):
        slots, body, numbers = [], [], count(1)
        for key, annotations in tiers.items():
            tier, participant = (key, "") if isinstance(key, str) else key
            body.append(f'<TIER LINGUISTIC_TYPE_REF="plain" PARTICIPANT="{participant}" TIER_ID={quoteattr(tier)}>')
            for start, end, value in annotations:
                n = next(numbers)
                slots += [
                    f'<TIME_SLOT TIME_SLOT_ID="ts{2 * n + i}" TIME_VALUE="{t}"/>' for i, t in enumerate((start, end))
                ]
                body.append(
                    f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="ts{2 * n}" '
                    f'TIME_SLOT_REF2="ts{2 * n + 1}"><ANNOTATION_VALUE>{escape(value)}</ANNOTATION_VALUE>'
                    "</ALIGNABLE_ANNOTATION></ANNOTATION>"
                )
            body.append("</TIER>")
        return write(
            name,
            '<?xml version="1.0" encoding="UTF-8"?>\n<!-- kept -->\n'
            '<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">'
            '<HEADER TIME_UNITS="milliseconds"><PROPERTY NAME="lastUsedAnnotationId">90</PROPERTY></HEADER>'
            f"<TIME_ORDER>{''.join(slots)}{extra_slots}</TIME_ORDER>{''.join(body)}{extra}"
            '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="plain" TIME_ALIGNABLE="true"/></ANNOTATION_DOCUMENT>',
        )

    return eaf


class LowerCaser:
    """Stands in for a model: it lower-cases, doubts the gloss ODD, and refuses the gloss ENDLESS."""

    def __init__(self):
        self.read_options = {}

    def translate(self, lines, **_):
        from ungloss.inference.translator import Translation

        for index, line in enumerate(lines):
            if "ENDLESS" in line:
                raise LineError(index, "too long")
        return [
            Translation(
                text=line.lower(),
                score=-1.0,
                confidence=0.01 if "ODD" in line else 0.9,
                unknown_glosses=(),
                alternatives=(),
            )
            for line in lines
        ]


@pytest.fixture
def model():
    return LowerCaser()
