"""The topic models."""

from sktopic.models.base import BaseTopicModel
from sktopic.models.batches import fit_batches
from sktopic.models.chain import FittedChain, unwrap
from sktopic.models.dynamic_etm import DynamicETM
from sktopic.models.elda import ELDA
from sktopic.models.etm import ETM

__all__ = ["ELDA", "ETM", "BaseTopicModel", "DynamicETM", "FittedChain", "fit_batches", "unwrap"]
