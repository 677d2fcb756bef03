"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Mpp = Annotated[
    float | None,
    Option(metavar="X", help="µm per pixel, where the file states none or a wrong one."),
]
CaseName = Annotated[str | None, Option("--case", metavar="NAME", help="The case's number.")]
Age = Annotated[str | None, Option(metavar="N", help="The patient's age in years.")]
Only = Annotated[
    str | None,
    Option(metavar="STEPS", help="Run only these, such as metaplasia,lesions."),
]
Models = Annotated[
    list[Path] | None,
    Option("--model", metavar="DIR", help="A model folder to use instead of the shipped one."),
]
Device = Annotated[
    Literal["cpu", "cuda", "mps"],
    Option(case_sensitive=False, help="Where networks run: cuda is NVIDIA's GPU, mps Apple's."),
]
Fit = Annotated[
    Path | None,
    Option(metavar="FILE", help="A cut-off or Cox model saved by survival, for a carcinoma."),
]
Keywords = Annotated[
    Path | None, Option(metavar="FILE", help="Your own keywords for diagnosis text.")
]
Paper = Annotated[
    Literal["A4", "Letter"] | None,
    Option(case_sensitive=False, help="The PDF's page size, if not that of the settings."),
]
ShareBy = Annotated[
    Literal["area", "count"] | None,
    Option(case_sensitive=False, help="Score by the share of gland area (default) or of glands."),
]
Averaging = Annotated[
    Literal["scores", "percentages"] | None,
    Option(case_sensitive=False, help="What a compartment averages; scores by default."),
]


Workers = Annotated[
    int | None,
    Option(metavar="N", help="Cases at a time. By default, what the cores and memory allow."),
]


Site = Annotated[
    str | None, Option(metavar="TEXT", help="The slide's specimen, such as antrum or “B: body”.")
]


SettingsFile = Annotated[
    Path | None, Option(metavar="FILE", help="Other settings than those of `gastropath settings`.")
]
