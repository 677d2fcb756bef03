"""A signed diagnosis, in words or as an ICD-10 code, as one of the classes M, U, D and N."""

from gastropath.diagnosis_text.classes import Classified, classify
from gastropath.diagnosis_text.keywords import CLASSES, KEYWORD_FILE, Keywords, read_keywords

__all__ = ["CLASSES", "KEYWORD_FILE", "Classified", "Keywords", "classify", "read_keywords"]
