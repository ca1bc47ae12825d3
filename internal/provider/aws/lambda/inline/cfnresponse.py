"""Sends a custom resource's answer. anneal puts this module beside inline code."""

from __future__ import annotations

import contextlib
import http.client
import json
import time
import urllib.parse
from typing import Any, Mapping

SUCCESS = "SUCCESS"
FAILED = "FAILED"

_PAUSES = (0, 0.2, 0.5, 1, 2, 4)  # seconds before each try
_TIMEOUT = 10


def send(
    event: Mapping[str, Any],
    context: Any,
    responseStatus: str,  # callers pass these by name, so the names are CloudFormation's
    responseData: Mapping[str, Any] | None,
    physicalResourceId: str | None = None,
    noEcho: bool = False,
    reason: str | None = None,
) -> None:
    """Answers the event, or raises RuntimeError. It never logs the URL or the data."""
    answer = {
        "Status": responseStatus,
        "Reason": reason or f"its log is the stream {context.log_stream_name}",
        "PhysicalResourceId": physicalResourceId or context.log_stream_name,
        "StackId": event["StackId"],
        "RequestId": event["RequestId"],
        "LogicalResourceId": event["LogicalResourceId"],
        "NoEcho": noEcho,
        "Data": responseData,
    }
    body = json.dumps(answer, default=str).encode()
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            status = _put(event["ResponseURL"], body)
        except (OSError, http.client.HTTPException) as error:
            failure = type(error).__name__  # its text may hold the URL
            continue
        if status < 300:
            print(f"cfnresponse: answered {responseStatus}")
            return
        failure = f"HTTP {status}"
        if status < 500 and status not in (408, 429):
            break
    raise RuntimeError(f"cfnresponse could not send the answer: {failure}")


def _put(url: str, body: bytes) -> int:
    parts = urllib.parse.urlsplit(url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with contextlib.closing(connect(parts.netloc, timeout=_TIMEOUT)) as connection:
        # The URL is signed for no content type.
        connection.request("PUT", f"{parts.path}?{parts.query}", body, {"Content-Type": ""})
        return connection.getresponse().status
