"""Who may use a served workspace, from where, and how much."""

import json
import socket

import pytest
from starlette.testclient import TestClient

from everask.server.app import create_app
from everask.server.served import Served, Settings

QUESTION = {"question": "How do I hail Petrel?"}


def test_another_site_can_neither_read_nor_teach(serve, folder):
    client = serve(folder)
    own = str(client.base_url).rstrip("/")
    assert own.startswith("http://127.0.0.1:")
    assert client.post("api/ask", json=QUESTION, headers={"Origin": own}).status_code == 200
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example", "Origin": "http://localhost.rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert client.get("api/data", headers=headers).status_code == 403
        refused = client.post("api/lessons", json=[QUESTION | {"answers": ["9"]}], headers=headers)
        assert refused.status_code == 403
        assert "access-control-allow-origin" not in refused.headers
    assert client.get("api/lessons").json() == []
    link = client.get("", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert "frame-ancestors 'none'" in link.raise_for_status().headers["content-security-policy"]


def test_it_needs_tokens_beyond_loopback_and_names_a_port_in_use(everask, folder):
    assert "everask token add" in everask("serve", "-w", folder, "--host", "0.0.0.0", status=1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in everask("serve", "-w", folder, "--port", taken.getsockname()[1], status=1)


def test_roles_and_clicks_that_wait_for_a_teacher(serve, folder, everask):
    client = serve(folder)
    assert client.get("api/session").json()["role"] == "admin"
    admin = everask("token", "add", "root", "--role", "admin", "-w", folder).strip()
    assert client.get("api/session").status_code == 401

    def holding(token):
        return lambda method, path, **request: client.request(
            method, path, headers={"Authorization": f"Bearer {token}"}, **request
        )

    root = holding(admin)
    asker, other, teacher = (
        holding(root("POST", "api/tokens", json={"name": name, "role": role}).json()["token"])
        for name, role in (("bo", "ask"), ("cy", "ask"), ("di", "teach"))
    )
    assert not any(admin.encode() in file.read_bytes() for file in folder.glob("journal.*"))
    paths = client.get("openapi.json").json()["paths"]
    for path, operations in paths.items():
        for method in operations if path != "/health" else ():
            assert holding("wrong")(method, path.replace("{", "").replace("}", "")).status_code == 401, path
    assert client.get("health").status_code == client.get("api/data", auth=("any", admin)).status_code == 200
    assert [who("GET", "api/lessons").status_code for who in (asker, teacher)] == [403, 200]
    assert [who("GET", "api/tokens").status_code for who in (teacher, root)] == [403, 200]
    assert asker("POST", "api/lessons", json=[]).status_code == 403

    reply = asker("POST", "api/ask", json=QUESTION).json()
    given = asker("POST", "api/feedback", json={"reply": reply["id"], "answers": ["KX-4411"]}).json()
    assert given["lesson"] is None
    assert not asker("POST", "api/ask", json=QUESTION).json()["confident"]
    path = f"api/suggestions/{given['suggestion']['id']}"
    assert (other("DELETE", path).status_code, asker("POST", f"{path}/approve").status_code) == (404, 403)
    assert teacher("GET", "api/suggestions").json() == [given["suggestion"]]
    assert teacher("POST", f"{path}/approve").json()["user"] == "bo"
    assert teacher("POST", f"{path}/approve").status_code == 404
    assert other("POST", "api/ask", json=QUESTION).json()["confident"]

    assert json.loads(everask("token", "list", "--json", "-w", folder).splitlines()[0]) == {
        "name": "bo",
        "role": "ask",
    }
    everask("token", "revoke", "bo", "-w", folder)
    assert asker("GET", "api/data").status_code == 401
    for name in ("cy", "di", "root"):
        root("DELETE", "api/tokens", params={"name": name}).raise_for_status()
    assert client.get("api/data").status_code == 401


def test_limits_give_clear_refusals(serve, folder):
    client = serve(folder, "--rate", 20)
    assert "1000 characters" in client.post("api/ask", json={"question": "x" * 1001}).json()["error"]
    assert "80 words" in client.post("api/ask", json={"question": "a " * 200}).json()["error"]
    for body in (b"x" * 2**21, iter([b"x" * 2**19] * 3)):
        assert "larger than 1 MB" in client.post("api/ask", content=body).json()["error"]
    assert client.post(
        "api/ask", content="[" * 100_000, headers={"Content-Type": "application/json"}
    ).is_client_error
    refused = next(r for _ in range(40) if (r := client.get("health")).status_code == 429)
    assert "20 requests a minute" in refused.json()["error"]
    assert refused.headers["Retry-After"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_request_that_cannot_be_answered_in_time_is_refused(folder):
    served = Served(folder)
    client = TestClient(create_app(served, Settings(seconds=1)), base_url="http://localhost")
    with client, served.latest.teacher.learner.lock:
        assert "longer than 1 seconds" in client.get("/api/lessons").json()["error"]
        assert client.get("/health").status_code == 200
