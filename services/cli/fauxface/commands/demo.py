"""The demo command."""

from fauxface.client import Client
from fauxface.commands.server import Port, settings_with
from fauxface.local.discovery import find_server


def demo(port: Port = None) -> None:
    """Run everything, with a study of placeholder drawings open and sample photos mined."""
    from fauxface.demo import seed
    from fauxface.local import supervisor

    settings, photos = settings_with(port), seed.sample_photos()

    def fill() -> None:
        local = find_server(settings.model_copy(update={"url": None, "key": None}))
        with Client(local.url, local.key) as client:
            seed.seed(client, photos)

    supervisor.run(settings, fill)
