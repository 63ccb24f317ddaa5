"""The environment variables."""

import ssl
import subprocess

import pytest

from support.mock_hub import mock_hub


@pytest.mark.parametrize(
    ("variables", "root"),
    [
        ({"HF_HUB_CACHE": "~/a", "HUGGINGFACE_HUB_CACHE": "~/b"}, "a"),
        ({"HUGGINGFACE_HUB_CACHE": "~/b"}, "b"),
        ({"HF_HOME": "~/c"}, "c/hub"),
        ({"HF_HOME": "", "XDG_CACHE_HOME": ""}, ".cache/huggingface/hub"),
    ],
)
def test_cache_location(hearth, hub, tmp_path, variables, root):
    result = hearth("pull", "tiny", env={"HOME": tmp_path} | variables)
    assert result.stdout.startswith(f"{tmp_path / root}/models--openai--whisper-tiny/")


def test_token_goes_to_the_hub_and_not_to_the_server_it_redirects_to(hearth, hub):
    hub.token = "secret"
    assert "set HF_TOKEN" in hearth("pull", "tiny").stderr
    assert "token was refused" in hearth("pull", "tiny", env={"HF_TOKEN": "wrong"}).stderr
    assert hearth("pull", "tiny", env={"HF_TOKEN": "secret"}).returncode == 0
    assert [request.authorization for request in hub.requests if request.server == "storage"] == [None]


def test_token_file(hearth, hub, cache):
    hub.token = "secret"
    cache.parent.mkdir()
    (cache.parent / "token").write_text("secret\n")
    assert hearth("pull", "tiny").returncode == 0
    moved = (cache.parent / "token").rename(cache.parent / "elsewhere")
    assert hearth("pull", "--update", "tiny", env={"HF_TOKEN_PATH": moved}).returncode == 0


def test_offline(hearth, hub):
    result = hearth("pull", "tiny", env={"HF_HUB_OFFLINE": "Yes"})
    assert result.returncode == 1 and "not in the cache" in result.stderr and "HF_HUB_OFFLINE" in result.stderr
    assert hub.requests == []
    assert hearth("pull", "tiny", env={"HF_HUB_OFFLINE": "0"}).returncode == 0
    assert hearth("pull", "tiny", env={"HF_HUB_OFFLINE": "1"}).returncode == 0


def test_timeouts_may_be_huge_but_not_nonsense(hearth, hub):
    assert "HF_HUB_ETAG_TIMEOUT must be" in hearth("pull", "tiny", env={"HF_HUB_ETAG_TIMEOUT": "soon"}).stderr
    huge = {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_DOWNLOAD_TIMEOUT": "9" * 30}
    assert hearth("pull", "tiny", env=huge).returncode == 0


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_certificate_is_checked_against_the_named_bundle(hearth, hub, tmp_path, variable):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=mock -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    )
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with mock_hub(tls) as secure:
        secure.repositories = hub.repositories
        env = {"HF_ENDPOINT": f"{secure.url}/", "SSL_CERT_FILE": "", "CURL_CA_BUNDLE": ""}
        assert "certificate" in hearth("pull", "tiny", env=env).stderr
        assert hearth("pull", "tiny", env=env | {variable: certificate}).returncode == 0
