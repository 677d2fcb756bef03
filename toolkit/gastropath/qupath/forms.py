"""What scripts ask the user: in a dialog where there is one, and else from their arguments."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gastropath.errors import GastropathError
from gastropath.qupath.conversation import CancelledError
from gastropath.qupath.session import Session


@dataclass(frozen=True)
class Question:
    key: str
    prompt: str
    value: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The words shown for each possible value."""


@dataclass(frozen=True)
class Page:
    title: str
    questions: Sequence[Question]


def arguments(args: Sequence[str], known: Collection[str]) -> dict[str, list[str]]:
    """The values of arguments of the form `key=value`, where a key may be repeated."""
    given: dict[str, list[str]] = {}
    for argument in args:
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not equals or key not in known:
            raise GastropathError(
                f"The script does not take “{argument}”. Give key=value, with one of these "
                f"keys: {', '.join(dict.fromkeys(known))}."
            )
        given.setdefault(key, []).append(value)
    return given


def options(args: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """As `arguments`, where the last value counts."""
    return {key: values[-1] for key, values in arguments(args, known).items()}


def fill_in(
    session: Session, title: str, pages: Sequence[Page], given: Mapping[str, str]
) -> list[dict[str, str]]:
    """Each page's answers. Without a dialog, only those that are `given`."""
    if not session.interactive:
        return [{q.key: given[q.key] for q in page.questions if q.key in given} for page in pages]
    shown = [
        {
            "title": page.title,
            "fields": [_shown(q, given.get(q.key, q.value)) for q in page.questions],
        }
        for page in pages
    ]
    if (answers := session.ask("form", title=title, pages=shown)) is None:
        raise CancelledError
    return [
        {q.key: _meant(q, typed[q.key]) for q in page.questions}
        for page, typed in zip(pages, answers, strict=True)
    ]


def _shown(question: Question, value: str) -> dict[str, object]:
    return {
        "key": question.key,
        "prompt": question.prompt,
        "value": question.choices.get(value, value),
        "choices": list(question.choices.values()),
    }


def _meant(question: Question, answer: str) -> str:
    return {words: value for value, words in question.choices.items()}.get(answer, answer.strip())
