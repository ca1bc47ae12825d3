"""Lets tests that run side by side each have a moto account to themselves."""

import re
import threading
from collections.abc import Callable, Iterable
from typing import Any

from moto.core import DEFAULT_ACCOUNT_ID
from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.core.responses import BaseResponse
from moto.moto_server.werkzeug_app import DomainDispatcherApplication

dispatch = DomainDispatcherApplication.__call__
one_at_a_time = threading.Lock()  # moto's models are not safe between threads


def account_of(request: BaseResponse) -> str:
    """Takes an access key of twelve digits for that account, and any other for the default one."""
    key = re.search(r"Credential=(\d{12})[/%]", request.headers.get("Authorization", "") + request.uri)
    return key[1] if key else DEFAULT_ACCOUNT_ID


def close(account: str) -> None:
    """Frees the 25 MB that an account takes."""
    for backends in set(BackendDict._instances):
        backends.pop(account, {}).clear()
    reset_model_data()


def serve(app: DomainDispatcherApplication, environ: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
    path = environ["PATH_INFO"]
    if path.endswith("/invocations"):  # the function calls back
        return dispatch(app, environ, respond)
    with one_at_a_time:
        if environ["REQUEST_METHOD"] == "DELETE" and path.startswith("/lab-accounts/"):
            close(path.rpartition("/")[2])
            respond("204 No Content", [])
            return []
        return dispatch(app, environ, respond)


def install() -> None:
    BaseResponse.get_current_account = account_of
    DomainDispatcherApplication.__call__ = serve
