"""A Baton worker on the standard library. Copy this file into your project.

    def greet(task):
        return {"text": "Hello, " + task["with"]["name"]}

    serve(url, token, "greet", greet, schema={"type": "object", "required": ["name"]})

It performs one task at a time; call serve from several threads or processes for more.
Fractions arrive as Decimal, and a Decimal is sent as a number with all its digits.
"""

import http.client
import json
import math
import os
import socket
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from decimal import Decimal


class Transient(Exception):
    """Raise this to ask for another attempt. Any other exception fails the step."""


class Refused(Exception):
    """The server turned a request away, and would do so again."""


def serve(url, token, name, perform, schema=None, description="", lease=5.0):
    """Announce an action, and call perform(task) for each of its tasks, for ever."""
    address = f"{url.rstrip('/')}/api/v1/actions/{urllib.parse.quote(name, safe='')}"
    worker = f"{socket.gethostname()}:{os.getpid()}"

    def poll(patience=math.inf, **request):
        request.update(worker=worker, lease_ms=int(lease * 1000))
        return _ask("POST", address + "/poll", token, request, patience)

    def extend(task, done):
        while not done.wait(lease / 3) and not poll(extend=[task["id"]])["stale"]:
            pass

    def report(task, result):
        try:
            # A proxy may hang up on a result that is too large, so one is not offered past its timeout.
            return poll(task["timeout_ms"] / 1000, results=[{"id": task["id"], **result}], max=1)["tasks"]
        except Refused as refusal:
            error = {"message": f"the result was refused: {refusal}", "unknown": True}
            return poll(results=[{"id": task["id"], "error": error}], max=1)["tasks"]

    _ask("PUT", address, token, {"description": description, "with": schema or {"type": "object"}})
    tasks = []
    while True:
        while not tasks:
            tasks = poll(max=1, wait_ms=20000)["tasks"]
        # The lease is kept until the result is in, or the task would be performed again.
        done = threading.Event()
        threading.Thread(target=extend, args=(tasks[0], done), daemon=True).start()
        try:
            tasks = report(tasks[0], _attempt(perform, tasks[0]))
        finally:
            done.set()


def _attempt(perform, task):
    try:
        output = perform(task)
    except Exception as error:
        return {"error": {"message": f"{type(error).__name__}: {error}", "transient": isinstance(error, Transient)}}
    try:
        return {"output": _Encoded(_encode(output))}
    except Exception as error:
        return {"error": {"message": f"the output is not JSON: {error}", "unknown": True}}


class _Encoded(str):
    """Text that is JSON already."""


def _encode(value):
    """json.dumps, which cannot write a Decimal as a number."""
    if isinstance(value, _Encoded) or isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(str(k))}:{_encode(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_encode, value)) + "]"
    return json.dumps(value, allow_nan=False)


def _ask(method, address, token, body, patience=math.inf):
    """Repeat a request until the server answers or refuses it, or patience seconds have passed."""
    deadline = time.monotonic() + patience
    headers = {"Authorization": "Bearer " + token.strip(), "Content-Type": "application/json"}
    request = urllib.request.Request(address, _encode(body).encode(), headers, method=method)
    while True:
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return json.load(response, parse_float=Decimal)
        except urllib.error.HTTPError as error:
            if error.code < 500 and error.code not in (408, 429):
                raise Refused(f"{error.code} {_detail(error.read())}") from None
        except (OSError, http.client.HTTPException):
            pass
        if time.monotonic() > deadline:
            raise Refused("no answer")
        time.sleep(1)


def _detail(answer):
    try:
        problem = json.loads(answer)
        return "; ".join([problem["detail"], *(mistake["message"] for mistake in problem.get("errors") or [])])
    except (ValueError, TypeError, KeyError):  # A proxy's answer has its own form.
        return answer[:1000].decode(errors="replace")
