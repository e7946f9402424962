import pytest
from hypothesis import given
from hypothesis import strategies as st

from ungloss.analysis.differences import Difference, align


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("two cats sleep", "two cats sleep", []),
        ("two cats sleep", "two cat sleep", [("inflection", "cats", "cat")]),
        ("both countries agree", "both country agree", [("inflection", "countries", "country")]),
        ("학교에 갑니다", "학교를 갑니다", [("inflection", "학교에", "학교를")]),
        ("rain in the northwest", "rain in the northeast", [("word_choice", "northwest", "northeast")]),
        ("in 2010 it rained", "in 2011 it rained", [("word_choice", "2010", "2011")]),
        ("two old cats sleep", "two cats sleep", [("omission", "old", "")]),
        ("cats sleep", "cats sleep well", [("addition", "", "well")]),
        ("old cats sleep", "cat sleep", [("inflection", "cats", "cat"), ("omission", "old", "")]),
        ("today it will rain", "it will rain today", [("word_order", "today", "today")]),
        ("Cats sleep.", "cats sleep", [("case_or_punctuation", "Cats", "cats"), ("case_or_punctuation", ".", "")]),
        ("明天北方下雨", "明天南方下雨", [("word_choice", "北", "南")]),
        ("cats", "", [("omission", "cats", "")]),
    ],
)
def test_kinds(reference, output, expected):
    assert align(reference, output).differences == [Difference(*fields) for fields in expected]


def test_case_can_be_ignored():
    assert align("Cats sleep", "cats sleep", ignore_case=True).differences == []


lines = st.text("abAB 雨ก่.<é", max_size=30)


@given(lines, lines)
def test_lines_are_kept_as_written_and_unmarked_words_agree(reference, output):
    alignment = align(reference, output)
    sides = alignment.reference, alignment.output
    assert ["".join(word.before + word.text for word in side) for side in sides] == [
        reference.rstrip(),
        output.rstrip(),
    ]
    ours, theirs = ([word.text for word in side if not word.kind] for side in sides)
    assert ours == theirs
