"""What the package offers of training, once the libraries for it are known to be there."""

from gastropath.extras import require_extra

require_extra("train` or `evaluate", "train")

from gastropath.training.evaluate import evaluate, evaluate_reference  # noqa: E402
from gastropath.training.lab.sources import Reading  # noqa: E402
from gastropath.training.train import Method, train  # noqa: E402

__all__ = ["Method", "Reading", "evaluate", "evaluate_reference", "train"]
