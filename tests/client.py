"""Plain HTTP requests, with no redirect followed and no header added."""

import json
from http.client import HTTPConnection
from urllib.parse import urljoin, urlsplit


def get(address, path, form=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if form else "GET", path, form, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def get_json(address, path, **headers):
    response = get(address, path, **headers)
    assert response.status == 200, response.text
    return json.loads(response.text)


def as_owner(data):
    return {"Authorization": f"Bearer {(data / 'token').read_text().strip()}"}


def cookie_of(address, path, form=None):
    """The Set-Cookie header that signing in ends with."""
    onward = urljoin(path, get(address, path, form).getheader("location"))
    return get(address, onward, form).getheader("set-cookie")
