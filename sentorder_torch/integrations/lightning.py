"""For users of `lightning.pytorch`. Lightning refuses a mix of its two packages, so each has its own classes."""

import lightning.pytorch as pl

from ..training.data import DataHooks
from ..training.module import ModuleHooks
from .callback import MetricsHooks

__all__ = ["OrderingData", "OrderingMetrics", "OrderingModule"]


class OrderingModule(ModuleHooks, pl.LightningModule):
    __doc__ = ModuleHooks.__doc__


class OrderingData(DataHooks, pl.LightningDataModule):
    __doc__ = DataHooks.__doc__


class OrderingMetrics(MetricsHooks, pl.Callback):
    __doc__ = MetricsHooks.__doc__
