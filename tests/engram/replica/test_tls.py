"""Who may answer for a replica. A name under .test, pinned to loopback, is the other machine."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from buffer.errors import Unavailable
from engram.features.sync import address, tls
from engram.features.sync.address import Address
from engram.features.sync.errors import Offline
from engram.features.sync.postgres import Replica
from tests.postgres import PASSWORD, USER, Postgres, certify

pytestmark = pytest.mark.usefixtures("url")  # which clears PG* variables
LOGIN = f"postgresql://{USER}:{PASSWORD}@"


@pytest.fixture(scope="module")
def secure(server):
    with Postgres(certified_as="DNS:db.test") as postgres:
        yield postgres


def remote(server, options="", name="db.test"):
    return f"{LOGIN}{name}:{server.port}/postgres?hostaddr=127.0.0.1{options}"


def opened(url):
    with closing(Replica(Address(url))) as replica:
        replica.open()
    return replica


def refusal(url):
    with pytest.raises(Unavailable) as raised:
        opened(url)
    assert not isinstance(raised.value, Offline)
    assert PASSWORD not in str(raised.value)
    return str(raised.value)


def test_a_remote_server_without_tls_is_refused_until_the_url_allows_it(box, server):
    said = box.engram("sync", "setup", remote(server), code=1).stderr
    assert "?sslmode=disable" in said
    assert not address.is_set(box.home)
    [notice] = box.call("setup-sync", url=remote(server, "&sslmode=disable"))["notices"]
    assert "not encrypted" in notice


def test_a_url_saved_earlier_stops_syncing_and_health_says_how_to_go_on(box, secure):
    box.start()
    address.save(box.home, Address(remote(secure)))
    box.engram("sync", code=1)
    assert "?sslrootcert=" in box.call("status")["problems"][0]["problem"]


def test_the_issuer_and_the_name_are_checked(secure):
    trusted = f"&sslrootcert={secure.certificate}"
    assert "?sslrootcert=" in refusal(remote(secure))
    assert "certificate's name" in refusal(remote(secure, trusted, "other.test"))
    assert "does not exist" in refusal(remote(secure, "&sslrootcert=/absent.pem"))
    assert not opened(remote(secure, trusted)).in_the_clear
    assert not opened(remote(secure, "&sslmode=require")).in_the_clear


@pytest.mark.parametrize("options", ["", "&sslmode=verify-full", "&sslrootcert=system"])
def test_the_systems_roots_serve_when_the_user_has_none(secure, monkeypatch, options):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    assert "verify failed" in refusal(remote(secure, options))
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.certificate))
    assert not opened(remote(secure, options)).in_the_clear
    # Any public certificate would pass a check of the issuer alone.
    assert "root certificate file" in refusal(remote(secure, "&sslmode=verify-ca"))


def test_the_users_own_roots_come_first(secure, monkeypatch):
    own = Path.home() / ".postgresql" / "root.crt"
    own.parent.mkdir()
    shutil.copy(secure.certificate, own)
    opened(remote(secure))
    certify(own, "DNS:db.test")
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.certificate))
    assert "verify failed" in refusal(remote(secure))
    monkeypatch.setenv("PGSSLROOTCERT", str(secure.certificate))
    opened(remote(secure))


def test_variables_and_services_name_a_host_but_waive_nothing(server, monkeypatch, tmp_path):
    place = {"host": "db.test", "hostaddr": "127.0.0.1", "port": server.port, "sslmode": "disable"}
    services = tmp_path / "services"
    services.write_text("[far]\n" + "".join(f"{key}={value}\n" for key, value in place.items()))
    monkeypatch.setenv("PGSERVICEFILE", str(services))
    bare = f"{LOGIN}/postgres"
    assert "does not support SSL" in refusal(f"{bare}?service=far")
    assert opened(f"{bare}?service=far&sslmode=prefer").in_the_clear
    with monkeypatch.context() as patch:
        patch.setenv("PGSERVICE", "far")
        assert "does not support SSL" in refusal(bare)
    for key, value in place.items():
        monkeypatch.setenv(f"PG{key.upper()}", str(value))
    assert "does not support SSL" in refusal(bare)
    assert "does not support SSL" in refusal(f"{LOGIN}localhost/postgres?host=db.test")


def test_each_host_of_several_is_judged_by_itself(server):
    def several(names, addresses):
        return f"{LOGIN}/postgres?host={names}&hostaddr={addresses}&port={server.port}"

    assert not opened(several("db.test,localhost", "127.0.0.1,127.0.0.1")).in_the_clear
    assert "does not support SSL" in refusal(several("localhost,db.test", "127.0.0.2,127.0.0.1"))
    assert "does not support SSL" in refusal(several("db.test,localhost", "127.0.0.1,127.0.0.2"))


def test_this_machine_needs_no_tls(server):
    for place in ("host=localhost", "hostaddr=127.0.0.1", f"host={server.folder}"):
        assert not opened(f"{LOGIN}/postgres?port={server.port}&{place}").in_the_clear


@pytest.mark.parametrize(
    ("host", "hostaddr", "expected"),
    [
        ("localhost", "192.0.2.1", True),
        ("/run/postgresql", "192.0.2.1", True),
        ("", "2001:db8::1", True),
        ("192.0.2.1", "192.0.2.1", True),
        ("localhost.test", "127.0.0.1", True),
        ("::1", "::1", False),
        ("127.8.0.1", "::ffff:127.8.0.1", False),
        ("", "", False),
    ],
)
def test_what_counts_as_another_machine(host, hostaddr, expected):
    assert tls.is_remote({"host": host, "hostaddr": hostaddr}) is expected
