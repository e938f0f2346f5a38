"""The five models that Dome and Wills (2025) compare, and the base classes of further ones."""

from pyclobe.models.base import Model
from pyclobe.models.delta_rule import DeltaRule
from pyclobe.models.dgcm import DGCM
from pyclobe.models.exit import EXIT
from pyclobe.models.learning import LearningModel
from pyclobe.models.nncag import NNCAG
from pyclobe.models.nnras import NNRAS

BUILT_IN: dict[str, type[Model]] = {
    model.__name__: model for model in (DeltaRule, NNCAG, NNRAS, EXIT, DGCM)
}
"""The class of each built-in model, by its name."""

__all__ = ["BUILT_IN", "DGCM", "EXIT", "NNCAG", "NNRAS", "DeltaRule", "LearningModel", "Model"]
