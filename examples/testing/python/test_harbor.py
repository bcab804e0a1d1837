"""Run with: slipway run --config slipway.yaml -- pytest"""

import json
import os
import ssl
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from kubernetes import client, config

config.load_kube_config()


class RequireOwner(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        review["response"] = {
            "uid": request["uid"],
            "allowed": "owner" in request["object"].get("data", {}),
            "status": {"message": "it needs an owner"},
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def webhook() -> Iterator[None]:
    keys = Path(os.environ["SLIPWAY_WEBHOOK_CERT_DIR"])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "tls.crt", keys / "tls.key")
    address = ("127.0.0.1", int(os.environ["SLIPWAY_WEBHOOK_PORT"]))
    with HTTPServer(address, RequireOwner) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield
        server.shutdown()


def test_a_stay_lasts_a_night_at_least() -> None:
    mooring = {
        "apiVersion": "example.slipway.dev/v1",
        "kind": "Mooring",
        "metadata": {"name": "petrel"},
        "spec": {"nights": 0},
    }
    with pytest.raises(client.ApiException, match="greater than or equal to 1"):
        client.CustomObjectsApi().create_namespaced_custom_object(
            "example.slipway.dev", "v1", "default", "moorings", mooring
        )


@pytest.mark.usefixtures("webhook")
def test_a_berth_needs_an_owner() -> None:
    create = client.CoreV1Api().create_namespaced_config_map
    with pytest.raises(client.ApiException, match="it needs an owner"):
        create("default", {"metadata": {"name": "a1"}})
    berth = create("default", {"metadata": {"name": "a1"}, "data": {"owner": "petrel"}})
    assert berth.data == {"owner": "petrel"}
