"""Training and testing models. All but the names below need the `train` extra."""

from typing import Literal

TaskName = Literal["glands", "metaplasia", "til", "lesions", "slides"]

TASK_TITLES: dict[TaskName, str] = {
    "glands": "Gland outlines",
    "metaplasia": "Metaplasia",
    "til": "Lymphocytes",
    "lesions": "Lesions",
    "slides": "Whole slides, by their metadata “label”",
}
"""What a laboratory can teach. Menus show these before torch has loaded."""
