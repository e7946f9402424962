"""Which tiers hold each signer's glosses, sentences and marks."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ungloss.corpus import names
from ungloss.corpus.elan.document import Document, Tier
from ungloss.corpus.options import ReadOptions, RememberedTier, named
from ungloss.corpus.records import counted, some
from ungloss.errors import UnglossError

# "S1", "Signer 2" or "P01" anywhere in a tier's name, a lone A to D at either end, or "@name" at the end.
_SIGNER_MARK = re.compile(
    r"(?<![^\W_])(?i:s|p|signer|speaker|participant|person|informant)[ _-]?\d+(?![^\W_])"
    r"|(?<![^\W_])(?i:signer|speaker)[ _-][A-Z]$|(?<=[ _-])[A-D]$|^[A-D](?=[ _-])|(?<=@).+$"
)
_WEAK_HAND = names.vocabulary("left l lh links non nondominant nondom nondh ndh nd weak izquierda gauche")
_HAND = _WEAK_HAND | names.vocabulary(
    "right r rh rechts dominant dom dh main strong both two hand hands derecha droite mano"
)
_SIGN = names.vocabulary("sign signs lexeme lexem gebarde")
_NOT_FREE = names.vocabulary("literal lit narrow")


class NoGlossesError(UnglossError):
    """The file has nothing to read, as files do that are yet to be annotated."""


@dataclass
class Signer:
    name: str  # Empty where the file names nobody.
    glosses: list[Tier]
    sentences: Tier | None
    marks: dict[Tier, str]  # Each with its name less the signer's part, which is the same for every signer.


class Absences:
    """In a folder, some files may lack a tier that an option names. If every file does, the name is misspelt."""

    def __init__(self) -> None:
        self.files = 0
        self._found: dict[str, list[tuple[str, UnglossError]]] = defaultdict(list)

    def add(self, name: str, file: str, error: UnglossError) -> None:
        self._found[name].append((file, error))

    def notes(self) -> list[str]:
        for name, lacking in self._found.items():
            if len(lacking) >= self.files and not isinstance(name, RememberedTier):
                raise lacking[0][1]
        return [
            f"No tier {name!r} in {counted(len(lacking), 'file')}: {some([file for file, _ in lacking])}."
            for name, lacking in self._found.items()
        ]


def find_signers(
    document: Document, options: ReadOptions, notes: list[str], absences: Absences | None = None
) -> list[Signer]:
    """A named tier that is missing is an error, unless `absences` collects them for a whole folder."""
    chooser = _Chooser(document, notes, absences)
    if not any(tier.sample or tier.fault for tier in document.tiers):
        raise NoGlossesError(f"{document.path} has no annotations. Gloss it in ELAN first.")
    if absences:
        absences.files += 1
    marks = chooser.named(named(options, "marks"), "--mark", every_signer=True)
    texts = chooser.named(named(options, "text"), "--text", every_signer=True)
    hands = chooser.hands(named(options, "gloss"))
    glosses = [tier for tiers in hands.values() for tier in tiers]
    if both := [tier for tier in marks + texts if tier in glosses]:
        raise UnglossError(f"{document.path}: {both[0].name!r} holds glosses, so --text or --mark cannot name it too.")
    others = [tier for tier in document.tiers if tier not in glosses and tier not in marks]
    signers = []
    for name, tiers in hands.items():
        sentences = chooser.sentences(name, list(hands), texts if options.get("text") else others, options.get("text"))
        own_marks = {tier: chooser.base(tier) for tier in marks if chooser.owner[tier] in (name, "") or not name}
        signers.append(Signer(name, tiers, sentences, own_marks))
        for tier in [*tiers, *own_marks, *filter(None, [sentences])]:
            if tier.fault:
                raise UnglossError(f"{document.path}, tier {tier.name!r}: {tier.fault}. Correct it in ELAN.")
    if not options.get("gloss"):
        read = [signer.sentences for signer in signers]
        for tier in texts or filter(chooser.sentence_rank, others):
            if tier.sample and tier not in read and chooser.owner[tier] not in [*hands, ""] and "" not in hands:
                notes.append(f"{document.path}: left out the tier {tier.name!r}, whose signer has no glosses.")
    return signers


class _Chooser:
    def __init__(self, document: Document, notes: list[str], absences: Absences | None) -> None:
        self.document, self.notes, self.absences = document, notes, absences
        self.owner = _owners(document.tiers)

    def hands(self, given: list[str]) -> dict[str, list[Tier]]:
        usual = [tier for tier in self.document.tiers if self._gloss_rank(tier)]
        tiers = [tier for tier in self.named(given, "--gloss") or ([] if given else usual) if tier.sample or tier.fault]
        if not tiers:
            problem = "its gloss tiers are missing or empty." if given or usual else "which tiers hold the glosses?"
            raise NoGlossesError(str(self.doubt(problem, "--gloss", [])))
        people = {self.owner[tier] for tier in tiers} - {""}
        hands: dict[str, list[Tier]] = defaultdict(list)
        for tier in tiers:
            hands[self.owner[tier]].append(tier)
        if len(people) == 1 and "" in hands:  # The participant was filled in for one hand only.
            hands = {people.pop(): tiers}
        return {name: own if given else self._usual_hands(own) for name, own in hands.items()}

    def sentences(self, signer: str, signers: list[str], tiers: list[Tier], given: str | None) -> Tier | None:
        ranks = {tier: 1 if given else self.sentence_rank(tier) for tier in tiers if tier.annotations or tier.fault}
        candidates = [tier for tier, rank in ranks.items() if rank]
        own = [tier for tier in candidates if self.owner[tier] == signer]
        if len(signers) == 1:
            exact = [tier for tier in candidates if tier.name == given]
            own = exact or own or [tier for tier in candidates if given or not (signer and self.owner[tier])]
        elif not own and (shared := [tier for tier in candidates if not self.owner[tier]]):
            raise UnglossError(
                f"{self.document.path} has several signers, and the tier {shared[0].name!r} does not say whose it is. "
                "Give each signer a sentence tier with its Participant filled in, or name one signer's with --gloss."
            )
        own = [tier for tier in own if tier.sample] or own  # Spans that are yet to be translated come last.
        chosen = [own[index] for index in names.best([ranks[tier] for tier in own])]
        if len(chosen) > 1:
            raise self.doubt("which tier holds the sentences?", "--text", chosen)
        return chosen[0] if chosen else None

    def named(self, given: list[str], flag: str, every_signer: bool = False) -> list[Tier]:
        """A name is a tier's whole name, or its name without the signer: GlossR finds GlossR S1 and GlossR S2."""
        tiers, found = self.document.tiers, []
        for name in given:
            exact = [tiers[index] for index in names.matching(name, [tier.name for tier in tiers])]
            base = names.words(self.base(exact[0]) if exact else name)
            alike = [tier for tier in tiers if base and names.words(self.base(tier)) == base]
            if exact:
                owners = {self.owner[tier] for tier in exact}
                alike = [tier for tier in alike if every_signer and self.owner[tier] not in owners]
            if not (exact or alike):
                error = self.doubt(f"no tier is called {name!r}.", flag, [])
                if self.absences:
                    self.absences.add(name, str(self.document.path), error)
                elif isinstance(name, RememberedTier):
                    self.notes.append(
                        f"{self.document.path} has no tier {name!r}, whose marks the model was trained with. "
                        "What they would say, such as a negation, is lost. If it has another name, rename it."
                    )
                else:
                    raise error
            found += exact + alike
        return list(dict.fromkeys(found))

    def base(self, tier: Tier) -> str:
        name = _SIGNER_MARK.sub("", tier.name)
        if self.owner[tier]:
            name = re.sub(rf"(?<![^\W_]){re.escape(self.owner[tier])}(?![^\W_])", "", name, flags=re.IGNORECASE)
        return name.strip(" _-@:()") or tier.name

    def doubt(self, problem: str, flag: str, tiers: list[Tier]) -> UnglossError:
        samples = {tier.name: tier.sample for tier in tiers or self.document.tiers if tiers or tier.sample}
        return names.doubt(f"{self.document.path}: {problem}", flag, samples)

    def _usual_hands(self, tiers: list[Tier]) -> list[Tier]:
        """Tiers are the hands of one signer if their names differ only in the words for a hand."""
        chosen = [tiers[index] for index in names.best(list(map(self._gloss_rank, tiers)))]
        words = {tier: set(names.words(self.base(tier))) for tier in tiers}
        hands = {frozenset(words[tier] & _HAND) for tier in chosen}
        if len(hands) < len(chosen) or len({frozenset(words[tier] - _HAND) for tier in chosen}) > 1:
            raise self.doubt("which tiers hold the glosses? Repeat the flag for two hands.", "--gloss", chosen)
        if unread := [repr(tier.name) for tier in tiers if tier not in chosen]:
            self.notes.append(f"{self.document.path}: not read as glosses: {', '.join(unread)}. See --gloss.")
        return sorted(chosen, key=lambda tier: not _WEAK_HAND.isdisjoint(words[tier]))

    def _gloss_rank(self, tier: Tier) -> int:
        words = names.words(self.base(tier))
        if names.is_about(words) or names.TRANSLATION.intersection(words):
            return 0
        if names.GLOSS.intersection(words):
            return 3
        if words and (_HAND | _SIGN).issuperset(words):
            return 2
        return int(not names.GLOSS.isdisjoint(names.words(tier.type)) and not self.sentence_rank(tier))

    def sentence_rank(self, tier: Tier) -> int:
        words = names.words(self.base(tier))
        if names.is_about(words) or names.GLOSS.intersection(words):
            return 0
        if names.TRANSLATION.intersection(words):
            return 3 if _NOT_FREE.intersection(words) else 5
        if len(words) == 1 and words[0] in names.LANGUAGES:
            return 4
        if names.SENTENCE.intersection(words):
            return 2
        type_words = names.words(tier.type)
        return int(not names.TRANSLATION.isdisjoint(type_words) and not names.is_about(type_words))


def _owners(tiers: list[Tier]) -> dict[Tier, str]:
    """A tier belongs to its participant, else to the signer in its name, else to its parent's owner."""
    marks = {tier: found[0] if (found := _SIGNER_MARK.search(tier.name)) else "" for tier in tiers}
    people = {marks[tier]: tier.participant for tier in tiers if marks[tier] and tier.participant}
    own = {tier.name: tier.participant or people.get(marks[tier], marks[tier]) for tier in tiers}
    parents = {tier.name: tier.parent for tier in tiers}
    owners = {}
    for tier in tiers:
        name, seen = tier.name, {tier.name}
        while not own[name] and (parent := parents[name]) in own and parent and parent not in seen:
            name = parent
            seen.add(name)
        owners[tier] = own[name]
    return owners
