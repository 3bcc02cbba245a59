"""Why a request got no response, in a user's words, and whether another try may help."""

import os
import socket
import ssl
from traceback import walk_tb

from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    IgnoreRequest,
)
from scrapy.utils.python import global_object_name

from pagestore.text import one_line

PROXY_LOGIN = "the proxy answers HTTP 407; put user:password@ in http_proxy and https_proxy"


class Disallowed(IgnoreRequest):
    """By robots.txt."""


class Parked(IgnoreRequest):
    """The whole site is left for the next crawl."""


def is_transient(error: BaseException) -> bool:
    return isinstance(
        error,
        CannotResolveHostError
        | DownloadConnectionRefusedError
        | DownloadFailedError
        | DownloadTimeoutError,
    )


def describe_drop(error: BaseException) -> str:
    """With the name of the pipeline that raised it."""
    for frame, _ in walk_tb(error.__traceback__):
        if frame.f_code.co_name == "process_item" and "self" in frame.f_locals:
            return f"{global_object_name(type(frame.f_locals['self']))}: {describe(error)}"
    return describe(error)


def describe(error: BaseException) -> str:
    """The cause, and after a semicolon any remedy."""
    if isinstance(error, ssl.SSLCertVerificationError):
        text = f"its certificate is not trusted ({error.verify_message}); CA_FILE adds an authority"
    elif isinstance(error, ssl.SSLError):
        text = f"TLS failed ({error.reason}); it may speak only http"
    elif isinstance(error, socket.gaierror):
        text = "its host name was not found"
    elif isinstance(error, OSError) and error.errno:
        text = os.strerror(error.errno).lower()
    else:
        text = str(error) or type(error).__name__
    return one_line(text)[:300]
