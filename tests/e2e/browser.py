"""What a browser sends to the dashboard's server, without the browser."""

import http.client
import json
import ssl
from urllib.parse import urlsplit

from harness import PATIENCE

V1 = "/api/v1"


class Browser:
    """Opens one link. Whatever host that names, it connects to a port on loopback."""

    def __init__(self, link, authority=None, port=None):
        url = urlsplit(link.strip())
        self.port = port or url.port
        self.origin = f"{url.scheme}://{url.netloc}"
        self.code = url.fragment.removeprefix("sign-in=")
        self.headers = {"Host": url.netloc, "Origin": self.origin, "Sec-Fetch-Site": "same-origin"}
        self.tls = authority and ssl.create_default_context(cafile=authority)
        if self.tls:
            self.tls.check_hostname = False

    def open(self, method, path, body=None, headers=None):
        """A header that is set to None is left out."""
        address = {"host": "127.0.0.1", "port": self.port, "timeout": PATIENCE}
        if self.tls:
            connection = http.client.HTTPSConnection(**address, context=self.tls)
        else:
            connection = http.client.HTTPConnection(**address)
        fields = {**self.headers, "Connection": "close", **(headers or {})}
        sent = {name: value for name, value in fields.items() if value is not None}
        connection.request(method, path, None if body is None else json.dumps(body), sent)
        return connection.getresponse()

    def request(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            response.content = response.read()
        if "json" in response.headers.get("Content-Type", ""):
            response.json = json.loads(response.content)
        return response

    def redeem(self, headers=None):
        return self.request("POST", f"{V1}/session", {"code": self.code}, headers)

    def sign_in(self):
        answer = self.redeem()
        assert answer.status == 201, answer.content
        self.cookie, *self.attributes = answer.headers["Set-Cookie"].split("; ")
        self.key = answer.json["key"]
        self.headers.update({"Cookie": self.cookie, "Corq-Session-Key": self.key})
        return self

    def me(self, headers=None):
        return self.request("GET", f"{V1}/me", headers=headers)
