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

    _ask("PUT", address, token, {"description": description, "with": schema or {"type": "object"}})
    results, patience = [], math.inf
    while True:
        try:
            tasks = poll(patience, results=results, max=1, wait_ms=20000)["tasks"]
        except Refused as refusal:
            if not results:
                raise
            error = {"message": f"the result was refused: {refusal}", "unknown": True}
            tasks = poll(results=[{"id": results[0]["id"], "error": error}], max=1)["tasks"]
        results, patience = [], math.inf
        for task in tasks:
            # A server may hang up on a result that is too large, so one is not offered past its timeout.
            patience = task["timeout_ms"] / 1000
            done = threading.Event()
            threading.Thread(target=extend, args=(task, done), daemon=True).start()
            results.append({"id": task["id"], **_attempt(perform, task)})
            done.set()


def _attempt(perform, task):
    try:
        output = perform(task)
    except Exception as error:
        return {"error": {"message": f"{type(error).__name__}: {error}", "transient": isinstance(error, Transient)}}
    try:
        _encode(output)
    except (TypeError, ValueError) as error:
        return {"error": {"message": f"the output is not JSON: {error}", "unknown": True}}
    return {"output": output}


def _encode(value):
    """json.dumps, which cannot write a Decimal as a number."""
    if isinstance(value, Decimal) and value.is_finite():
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
                raise Refused(f"{error.code} {error.read().decode(errors='replace')}") from None
        except (OSError, http.client.HTTPException):
            pass
        if time.monotonic() > deadline:
            raise Refused("no answer")
        time.sleep(1)
