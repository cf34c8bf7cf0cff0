"""The console's routes."""

from web import signin
from web.site import Site


def mount(site: Site) -> None:
    signin.mount(site)
