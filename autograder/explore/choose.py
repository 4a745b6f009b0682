"""The player for each kind of model."""

from pathlib import Path

from autograder.explore.classes import ClassPlayer
from autograder.explore.echo import EchoPlayer
from autograder.explore.player import Player
from autograder.model.lab import ECHO_MODEL, Exploration, Lab


def player_for(lab: Lab, exploration: Exploration, program: Path, seed: int) -> Player:
    if exploration.model == ECHO_MODEL:
        return EchoPlayer([e for e in lab.checks if e.id in exploration.checks], program, seed)
    return ClassPlayer(exploration.model, program, seed)
