import pytest

from tests.web.serving import encoded


def test_only_this_machines_names_are_answered(client):
    def status(host):
        return client.get("/", headers={"Host": host}).status

    assert {status(host) for host in (client.host, "localhost", "LOCALHOST:9000", "[::1]:80", "[::1]")} == {
        200
    }
    others = "other.example", "localhost.other.example", "127.0.0.1.other.example:80", "localhost:x@other", ""
    assert {status(host) for host in others} == {403}


def test_other_sites_cannot_send_work(client, restored):
    def status(origin):
        return client.ask("POST", "/deblur", encoded(), {"Origin": origin}).status

    others = "http://other.example", "null", "http://127.0.0.1", f"http://{client.host}.other.example"
    assert {status(origin) for origin in others} == {403}
    assert not restored
    assert status(f"http://{client.host}") == 200


def test_every_answer_forbids_caching_framing_and_outside_content(client):
    for path in "/", "/missing", f"{client.finish(encoded())[0]}/result":
        headers = client.get(path).headers
        assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")
        policy = headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy)


def test_any_other_address_needs_the_token(serve):
    client = serve("127.0.0.2")
    token = client.address.partition("?token=")[2]
    assert len(token) == 32
    assert token not in serve("127.0.0.2").address
    for arguments in (
        {},
        {"token": ""},
        {"token": "é"},
        {"token": token[:-1]},
        {"headers": {"Host": "localhost"}},
        {"headers": {"Authorization": "Bearer "}},
    ):
        for method, path in ("GET", "/"), ("GET", "/about"), ("POST", "/jobs"):
            answer = client.ask(method, path, **arguments)
            assert (answer.status, answer.headers["Set-Cookie"]) == (401, None)

    cookie, *attributes = client.get("/", token=token).headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)
    for headers in {"Cookie": cookie}, {"Authorization": f"Bearer {token}"}:
        assert client.ask("POST", "/deblur", encoded(), headers).status == 200
        assert client.ask("POST", "/deblur", encoded(), headers | {"Origin": "null"}).status == 403


@pytest.mark.parametrize("host", ["localhost", "::1"])
def test_this_machines_own_names_need_no_token(serve, host):
    assert serve(host).get("/").status == 200
