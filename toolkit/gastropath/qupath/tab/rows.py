"""What a page of the tab is made of. `Sheet.gvy` shows each kind of row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["plain", "quiet", "good", "warning", "alarm"]


@dataclass(frozen=True)
class Action:
    """`job` is one of `actions.py`, or of those that `Workbench.gvy` performs itself."""

    label: str
    job: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    primary: bool = False
    enabled: bool = True


@dataclass(frozen=True)
class TextRow:
    text: str
    tone: Tone = "plain"
    kind: str = "text"


@dataclass(frozen=True)
class HeadingRow:
    text: str
    note: str = ""
    kind: str = "heading"


@dataclass(frozen=True)
class PairRow:
    """An item of the report, which cannot be edited."""

    label: str
    text: str
    kind: str = "pair"


@dataclass(frozen=True)
class FieldRow:
    """Text to type, with `choices` to pick from. The action gets it as the argument `value`."""

    label: str
    value: str
    action: Action
    hint: str = ""
    choices: Sequence[str] = ()
    as_typed: bool = True
    """False waits for Enter, or for the cursor to leave."""
    kind: str = "field"


@dataclass(frozen=True)
class ChoiceRow:
    """A button for each value, by its words. Pressing the chosen one again clears it."""

    label: str
    value: str
    action: Action
    choices: Mapping[str, str]
    suggested: str = ""
    note: str = ""
    kind: str = "choice"


@dataclass(frozen=True)
class ButtonRow:
    actions: Sequence[Action]
    kind: str = "buttons"


@dataclass(frozen=True)
class MenuRow:
    label: str
    actions: Sequence[Action]
    kind: str = "menu"


@dataclass(frozen=True)
class LinkRow:
    """A biopsy or a case. A click goes to it."""

    text: str
    note: str
    badge: str
    tone: Tone
    action: Action
    current: bool = False
    kind: str = "link"


@dataclass(frozen=True)
class GridRow:
    """`marked` are the cells that the case may lie in, as row and column."""

    across: str
    down: str
    cells: Sequence[Sequence[str]]
    marked: Sequence[tuple[int, int]]
    kind: str = "grid"


@dataclass(frozen=True)
class FoldRow:
    """Rows that show on request. `key` tells it from other folds while its text changes."""

    key: str
    text: str
    rows: Sequence["Row"]
    unfolded: bool = False
    kind: str = "fold"


Row = (
    TextRow
    | HeadingRow
    | PairRow
    | FieldRow
    | ChoiceRow
    | ButtonRow
    | MenuRow
    | LinkRow
    | GridRow
    | FoldRow
)
