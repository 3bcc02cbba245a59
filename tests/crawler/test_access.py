import asyncio
import gzip
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crawler import addresses
from crawler.run import SeedError
from pagestore.errors import FirkinError
from tests.mockweb import MockWeb, Reply, page, redirect


@pytest.mark.parametrize(
    "address",
    [
        *("10.1.2.3", "127.0.0.9", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_these_addresses_are_not_public(address):
    assert not addresses.is_public(ip_address(address))


def test_ordinary_addresses_are_public():
    assert all(addresses.is_public(ip_address(text)) for text in ("93.184.1.1", "2a00:1::1"))


def test_links_redirects_and_robots_txt_cannot_lead_to_an_unnamed_private_host(crawl, web, other):
    other.routes["*"] = page("Intranet")
    web.routes |= {
        "/": page("", "", other.url("/link"), "/door", web.url("/by-name", host="localhost")),
        "/door": redirect(other.url("/redirected")),
    }
    summary = crawl(web.url(), SCOPE="web")
    assert "private address" in summary.parked[other.url("")]
    assert "/by-name" not in web.paths()
    web.routes["/robots.txt"] = redirect(other.url("/robots.txt"))
    with pytest.raises(SeedError, match="private address"):
        crawl(web.url())
    assert other.hits == []
    crawl(web.url(), SCOPE="web", ALLOW_NETWORKS=["127.0.0.2"])
    assert {"/link", "/redirected"} <= crawl.stored()


def test_a_name_is_judged_again_when_it_is_connected_to(crawl, web, other, monkeypatch):
    answers = iter(["127.0.0.1"])
    real = addresses.look_up

    async def changing(host):
        await asyncio.sleep(0)
        return await real(next(answers, "127.0.0.2") if host == "shifty.test" else host)

    monkeypatch.setattr(addresses, "look_up", changing)
    web.routes["/"] = page("", "", other.url("/", host="shifty.test"))
    summary = crawl(web.url(), SCOPE="web", ALLOW_NETWORKS=["127.0.0.1"])
    assert "127.0.0.2 is a private address" in summary.parked[other.url("", host="shifty.test")]
    assert other.hits == []


def test_behind_a_proxy_the_target_is_judged(crawl, web, other, monkeypatch):
    with MockWeb(address="127.0.0.3") as proxy:
        proxy.routes[web.url()] = page("Relayed", "", other.url())
        monkeypatch.setenv("http_proxy", proxy.url("").replace("//", "//me:pw@"))
        monkeypatch.setenv("no_proxy", "")
        crawl(web.url(), SCOPE="web")
    assert crawl.latest()["/"].title == "Relayed"
    assert all(hit.path.startswith(web.url()) for hit in proxy.hits)
    assert all("Proxy-Authorization" in hit.headers for hit in proxy.hits)
    assert web.hits == other.hits == []


@pytest.mark.parametrize("way", ["url", "httpauth", "header"])
def test_credentials_go_to_their_origin_and_nowhere_else(crawl, web, way):
    header = "Basic bWU6aHVudGVyMg=="
    seed = web.url().replace("//", "//me:hunter2@") if way == "url" else web.url()
    options = {
        "url": [],
        "httpauth": ["-s", "HTTPAUTH_USER=me", "-s", "HTTPAUTH_PASS=hunter2"],
        "header": ["-s", f'SITE_HEADERS={{"{web.url()}": {{"Authorization": "{header}"}}}}'],
    }[way]
    with MockWeb({"/open": page("Open")}) as neighbour:
        web.routes["/"] = Reply(page("Inside", "", "/door"), headers={"Set-Cookie": "id=hunter2"})
        web.routes["/door"] = redirect(neighbour.url("/open"))
        status, log = crawl.command(seed, "--scope", "web", "-s", "LOG_LEVEL=DEBUG", *options)
    assert status == 0, log
    assert {hit.headers["Authorization"] for hit in web.hits} == {header}
    assert {hit.headers["Authorization"] for hit in neighbour.hits} == {None}
    assert (crawl.latest()["/"].private, crawl.latest()["/open"].private) == (True, False)
    files = [path for path in crawl.root.rglob("*") if path.is_file()]
    written = log.encode() + b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in files
    )
    assert b"hunter2" not in written
    assert header.encode() not in written
    assert crawl.root.stat().st_mode & 0o077 == 0
    with pytest.raises(FirkinError, match="Give them again"):
        crawl()


@pytest.fixture
def secure(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with MockWeb({"/d/": page("", "", "a", "/out"), "*": page("Any")}, tls=context) as server:
        yield server


def test_an_untrusted_certificate_is_refused(crawl, secure):
    with pytest.raises(SeedError, match=r"certificate is not trusted.*adds an authority\.$"):
        crawl(secure.url("/d/"))
    assert secure.hits == []


def test_a_home_made_authority_is_trusted_where_python_is_strict(crawl, secure, monkeypatch):
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda: strict)
    crawl(secure.url("/d/"), CA_FILE=str(crawl.root.parent / "ca.pem"))
    assert (strict.verify_flags & ssl.VERIFY_X509_STRICT, strict.check_hostname) == (0, True)


def test_a_redirect_to_https_carries_the_scope(crawl, web, secure, tmp_path):
    web.routes["/d/"] = redirect(secure.url("/d/"), 301)
    crawl(web.url("/d/"), CA_FILE=str(tmp_path / "ca.pem"))
    assert secure.url("/d/a") in {record.url for record in crawl.records()}
    assert "/out" not in secure.paths()
