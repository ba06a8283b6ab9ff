"""Notes on the input, as Python's warnings."""

import itertools
import os
import sys
import traceback
import warnings

_PACKAGE = os.path.dirname(__file__) + os.sep


def warn(note: str) -> None:
    """It names the line that called into this package."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = itertools.takewhile(lambda file: file.startswith(_PACKAGE), files)
    warnings.warn(note, stacklevel=1 + len(list(inside)))
