"""`agreement`: how readers and the model compare."""

from gastropath.extras import require_extra

require_extra("agreement")
