"""The `ringtrue` command and its exit codes."""

import gc
import signal
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.streams import accept_any_text


class _WithoutPandas(PathFinder):
    """No command needs pandas, but scikit-learn imports it if it can be found, and pandas imports pyarrow."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if name == "pandas" else super().find_spec(name, path, target)


def main() -> None:
    # Imports make a million objects and no garbage. At the usual pace, looking for some takes half a second.
    gc.set_threshold(50_000)
    finders = sys.meta_path.copy()
    sys.meta_path[:] = [_WithoutPandas if finder is PathFinder else finder for finder in sys.meta_path]
    accept_any_text()
    interrupts = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        from ringtrue.cli.commands import app

        app()
    except (InputError, ExternalError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
    except BaseException:
        # A library that is interrupted while it loads raises an error of its own.
        if interrupts:
            sys.exit(130)
        raise
    finally:
        sys.meta_path[:] = finders
        gc.freeze()  # or Python would look once more as it exits
