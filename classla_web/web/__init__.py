"""The pages, downloads and JSON API of `serve`."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
DEFAULT_TIME_LIMIT = 60  # seconds
