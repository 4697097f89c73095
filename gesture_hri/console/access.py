"""Access control for the console, which shows a camera and can enable a robot."""

import ipaddress
import re
import secrets
import socket

from aiohttp import web

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AccessPolicy:
    """The rules for a server that listens on `host`; `token` is empty on loopback."""

    def __init__(self, host: str) -> None:
        self._host = host.lower()
        self._allowed_hosts = {"localhost", "127.0.0.1", "::1"}
        self.token = ""
        if not _is_loopback(self._host):
            self.token = secrets.token_urlsafe(16)
            hostname = socket.gethostname().lower()
            self._allowed_hosts |= {hostname, f"{hostname}.local"}
        if not self._is_wildcard:
            self._allowed_hosts.add(self._host)

    def format_url(self, port: int) -> str:
        """Return the address of the page, with the token."""
        name = socket.gethostname() if self._is_wildcard else self._host
        name = f"[{name}]" if ":" in name else name
        return f"http://{name}:{port}/" + (f"?token={self.token}" if self.token else "")

    def validate_request(self, request: web.Request) -> None:
        """Raise 403 unless the request comes from the console's own page, or opens it."""
        host = request.headers.get("Host", "")
        # Against DNS rebinding, by which another site would pass as the same origin.
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        if name not in self._allowed_hosts | _get_local_addresses(request):
            raise web.HTTPForbidden(text="Unknown Host; open the address printed at start.")
        if _is_cross_origin(request, host):
            raise web.HTTPForbidden(text="Requests from other sites are rejected.")
        token = request.query.get("token", "").encode(errors="replace")
        if self.token and not secrets.compare_digest(token, self.token.encode()):
            raise web.HTTPForbidden(
                text="Wrong or missing token; open the address printed at start."
            )

    @property
    def _is_wildcard(self) -> bool:
        return self._host in ("", "0.0.0.0", "::")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _get_local_addresses(request: web.Request) -> set[str]:
    """Return the address at which the request arrived."""
    return {request.transport.get_extra_info("sockname")[0]} if request.transport else set()


def _is_cross_origin(request: web.Request, host: str) -> bool:
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return True
    # Images and scripts that another site embeds have no Origin. Its links may open the page.
    is_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_link
