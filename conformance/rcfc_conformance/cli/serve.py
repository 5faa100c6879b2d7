"""`rcfc-conform serve`."""

import sys

import click


@click.command()
def serve() -> None:
    """Answer the pipe protocol with our own codec."""
    from rcfc_conformance.drivers import serving

    serving.serve(sys.stdin.buffer, sys.stdout.buffer)
