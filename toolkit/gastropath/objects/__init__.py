"""The object model, its class vocabulary and its file formats."""

from gastropath.objects.model import PathObject

__all__ = ["PathObject"]
