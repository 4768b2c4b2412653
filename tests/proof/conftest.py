from cli.running import run  # noqa: F401
