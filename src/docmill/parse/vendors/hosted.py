"""A parser that its users host themselves, and reach at the option `url`."""

from typing import Any

import httpx

from docmill.errors import Outage, PassingFault, Refused
from docmill.parse.vendors.base import CONNECT_SECONDS, REQUEST_SECONDS, Vendor


class Hosted(Vendor):
    def check(self) -> None:
        if not self.options["url"].startswith(("http://", "https://")):
            raise Refused(f"{self.title} needs its server's http or https address as option url.")

    def request(
        self, method: str, path: str, seconds: float = REQUEST_SECONDS, **arguments: Any
    ) -> httpx.Response:
        # The library's messages can hold the address or a header, and so a secret.
        try:
            return httpx.request(
                method,
                self.options["url"].rstrip("/") + path,
                timeout=httpx.Timeout(seconds, connect=CONNECT_SECONDS),
                **arguments,
            )
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError):
            raise Refused(f"{self.title}'s address or key is malformed.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise Outage(f"{self.title} cannot be reached. Check its option url.") from None
        except httpx.RequestError as error:
            raise PassingFault(f"{self.title} did not answer ({type(error).__name__}).") from None
