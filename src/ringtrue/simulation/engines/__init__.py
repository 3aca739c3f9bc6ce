"""What turns prompts into text: a model in this process, or an OpenAI-compatible server."""

from ringtrue.simulation.engines.engine import Engine
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import ModelSettings


def open_engine(settings: ModelSettings) -> Engine:
    """Neither loads weights nor contacts a server."""
    if settings.server is None:
        return LocalEngine(settings)
    from ringtrue.simulation.engines.server import ServerEngine  # here, since openai is slow to import

    return ServerEngine(settings)
