"""`survival`: how outcome differs between groups of patients."""

from gastropath.extras import require_extra

require_extra("survival")
