"""This server's URLs and host names, and validation of the Host and Origin headers against them.

Streamlit's own check ignores ports, covers only the WebSocket, and accepts any Host by default.
"""

import ipaddress
import socket
from collections.abc import Collection
from urllib.parse import quote, urlencode, urlsplit

import psutil
import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse

from dtrust_ui.shell.internals.server import get_public_host, is_in_allowed_hosts, is_option_set

WILDCARD_ADDRESSES = (None, "", "0.0.0.0", "::")


def get_base_path() -> str:
    """Return `server.baseUrlPath` as "" or "/path"."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def build_base_url(host: str) -> str:
    """Return the dashboard's URL on `host`. Port 443 implies TLS, which a proxy may terminate."""
    port = st.get_option("browser.serverPort")
    scheme = "https" if st.get_option("server.sslCertFile") or port == 443 else "http"
    authority = f"[{host}]" if ":" in host else host
    if (scheme, port) not in (("http", 80), ("https", 443)):
        authority += f":{port}"
    return f"{scheme}://{authority}{get_base_path()}"


def get_configured_host() -> str | None:
    """Return the host that the options set for links, or None if it listens on all interfaces."""
    address = st.get_option("server.address")
    return get_public_host() or (None if address in WILDCARD_ADDRESSES else address)


def list_network_addresses() -> list[str]:
    """Return the IPv4 addresses of the active interfaces, except loopback and link-local ones."""
    active = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active and entry.family == socket.AF_INET
    ]
    return [str(ip) for ip in addresses if not (ip.is_loopback or ip.is_link_local)]


def list_own_hostnames() -> list[str]:
    hostname = socket.gethostname().lower()
    return ["localhost", hostname, f"{hostname.partition('.')[0]}.local"]


def redirect_without(
    request: HTTPConnection, parameters: Collection[str], default_page: str
) -> RedirectResponse:
    """Redirect to the requested URL without `parameters`, or to `default_page` from a bare root.

    The location is relative, so it holds behind a proxy and cannot name another host.
    """
    path = request.scope["path"]
    query = urlencode(
        [item for item in request.query_params.multi_items() if item[0] not in parameters]
    )
    location = quote(path.rpartition("/")[2])
    if path.rstrip("/") == get_base_path():
        location = f"{location}/{'' if query else default_page}".lstrip("/")
    return RedirectResponse(
        f"./{location}?{query}".removesuffix("?"), 303, {"Cache-Control": "no-store"}
    )


def find_origin_error(request: HTTPConnection) -> str | None:
    """Return why `request` is rejected, or None if it is accepted."""
    if not st.get_option("server.enableCORS"):
        return None
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        if not _is_trusted_host(host):
            return f"Host {host!r} is not a name of this server. Add it to server.allowedHosts."
        if origin is not None and not _is_trusted_origin(origin, host, request.url.is_secure):
            return f"Origin {origin!r} is not this server. Add it to server.corsAllowedOrigins."
    except ValueError:
        return f"Host {host!r} or Origin {origin!r} is malformed."
    return None


def list_allowed_origins() -> list[str]:
    """Return `server.corsAllowedOrigins` in lower case, without trailing slashes."""
    return [url.strip().rstrip("/").lower() for url in st.get_option("server.corsAllowedOrigins")]


def _is_trusted_host(host: str) -> bool:
    """Prevent DNS rebinding, which needs a name that another party resolves. Ignore the port."""
    hostname = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    configured = [
        st.get_option("server.address"),
        get_public_host(),
        *(urlsplit(f"//{url.rpartition('//')[2]}").hostname for url in list_allowed_origins()),
    ]
    return (
        hostname in (*list_own_hostnames(), *configured)
        or hostname.endswith(".localhost")
        or _is_ip_address(hostname)
        or is_in_allowed_hosts(host)
    )


def _is_ip_address(hostname: str) -> bool:
    try:
        ipaddress.ip_address(hostname)
    except ValueError:
        return False
    return True


def _is_trusted_origin(origin: str, host: str, is_secure: bool) -> bool:
    """Compare with Host, not with `server.port`, which differs through a tunnel or a proxy."""
    url = urlsplit(origin)
    if {origin, url.netloc} & {*list_allowed_origins()}:
        return True
    if is_secure and url.scheme != "https":
        return False
    if url.netloc == host.lower():
        return True
    if url.hostname is None or url.hostname != get_public_host():
        return False
    if url.port is None and not is_option_set("browser.serverPort"):
        return True  # a proxy on the scheme's default port
    return (url.port or (443 if url.scheme == "https" else 80)) == st.get_option(
        "browser.serverPort"
    )
