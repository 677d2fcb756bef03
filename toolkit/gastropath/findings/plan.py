"""Which steps to run, and with which models."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.findings.lesion_map import in_groups
from gastropath.models.manifest import SHIPPED, Task
from gastropath.models.model import Device, Model
from gastropath.models.scan import TILE

STEPS: tuple[Task, ...] = ("glands", "metaplasia", "til", "lesions")
_NEEDS = {"metaplasia": "glands", "til": "glands"}


@dataclass(frozen=True)
class Plan:
    """Which steps to run, and with which models."""

    models: Mapping[Task, Model] = field(default_factory=dict)
    tile: int = TILE

    @classmethod
    def of(
        cls,
        only: str | Iterable[str] | None = None,
        folders: Iterable[Path | str] = (),
        device: Device = "cpu",
    ) -> "Plan":
        """`only` names steps, which bring those they need. `folders` replace shipped models."""
        words = only.split(",") if isinstance(only, str) else only or STEPS
        wanted = {word.strip().lower() for word in words if word.strip()}
        if not wanted or not wanted <= set(STEPS):
            unknown = ", ".join(sorted(wanted - set(STEPS)))
            raise GastropathError(
                f"There is no step “{unknown}”. The steps are {', '.join(STEPS)}."
            )
        wanted |= {_NEEDS[step] for step in wanted if step in _NEEDS}
        own: dict[Task, Model] = {}
        for model in (Model(Path(folder), device) for folder in folders):
            if (step := model.manifest.task) in own:
                raise GastropathError(
                    f"{own[step].folder} and {model.folder} are both models for {step}. Give one."
                )
            if step not in STEPS:
                raise GastropathError(f"{model.folder} is no model for {', '.join(STEPS)}.")
            own[step] = model
        if "lesions" in own:
            in_groups(own["lesions"].manifest.classes)  # refuses other classes before any step runs
        return cls({s: own.get(s) or _shipped(s, device) for s in STEPS if s in wanted})


@cache
def _shipped(step: Task, device: Device) -> Model:
    return Model(SHIPPED / step, device)
