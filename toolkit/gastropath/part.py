"""The base of all that is stored as JSON."""

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    """Unchangeable and finite. The docstrings of its fields go into the schema."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )
