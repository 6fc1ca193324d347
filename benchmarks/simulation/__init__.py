"""Simulation studies. ``simulate`` runs rows of the table ``STUDIES`` on any joblib backend."""

from .run import Scenario, simulate
from .scenarios import STUDIES

__all__ = ["STUDIES", "Scenario", "simulate"]
