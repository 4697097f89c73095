"""The draft that `teach` changes: the saved profile, with the options applied."""

import argparse
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gesture_hri.cli import options
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.profile.draft import ProfileDraft, copy_recordings, list_recordings
from gesture_hri.profile.migration import read_start_revision
from gesture_hri.profile.store import BUNDLED_BASE, NO_BASE, Profile, get_default_directory
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.model_file import load_model

UNSAVED_DIRECTORY = ".unsaved"


def open_draft(
    arguments: argparse.Namespace, detector_options: Mapping[str, Any], running: ModelInfo | None
) -> ProfileDraft:
    """Validate the options before anything is recorded, and return the draft that they select.

    Args:
        running: The model of the only running recognizer, or None.
    """
    local = running if running and Path(running.path).is_file() else None
    default_directory = (local and local.profile) or get_default_directory(
        arguments.namespace or ""
    )
    profile = Profile(arguments.recordings or default_directory)
    with profile.lock():
        start = read_start_revision(profile, local)
    config = (
        load_model(profile.directory / start.model).model_config if start.model else ModelConfig()
    )
    if running and not arguments.frontend and arguments.base in (None, NO_BASE):
        arguments.frontend = running.frontend
    chosen = options.get_model_options(arguments)
    if arguments.base or any(getattr(config, key) != value for key, value in chosen.items()):
        base = arguments.base or _select_base(profile, start.base, chosen)
        config, _ = options.get_model_config_and_base(arguments, base)
        if base not in (BUNDLED_BASE, NO_BASE):
            base = str(options.parse_user_path(base).absolute())
        is_same_base = not arguments.base and base == start.base
        start = replace(start, base=base, removed=start.removed if is_same_base else ())
    if arguments.load and running and running.frontend != config.frontend:
        raise GestureError(
            f"the running nodes use the {running.frontend} front end and cannot switch to "
            f"{config.frontend}; leave out --load, and restart them with the new model"
        )
    return ProfileDraft(profile, start, config, **detector_options)


def stash_recordings(draft: ProfileDraft) -> Path:
    """Keep the new recordings of an interrupted run where no training reads them."""
    directory = draft.profile.directory / UNSAVED_DIRECTORY / str(time.time_ns())
    draft.copy_new_recordings(directory)
    return directory


def restore_recordings(draft: ProfileDraft) -> Path:
    """Copy the last stashed recordings into the draft, and return their directory."""
    if not (stashes := sorted((draft.profile.directory / UNSAVED_DIRECTORY).glob("[0-9]*"))):
        raise GestureError(f"--resume: {draft.profile.directory} has no unsaved recordings")
    copy_recordings(stashes[-1], list_recordings(stashes[-1]), draft.lesson.directory)
    return stashes[-1]


def _select_base(profile: Profile, base: str, chosen: Mapping[str, Any]) -> str:
    """The bundled model can be added to only with its own front end and features."""
    if base not in (BUNDLED_BASE, NO_BASE):
        return str(profile.directory / base)
    keys = chosen.keys() & {"frontend", "features"}
    return base if all(chosen[key] == getattr(ModelConfig, key) for key in keys) else NO_BASE
