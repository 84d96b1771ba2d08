"""What the service does about a missing encryption key, and about bundles that it unpacked."""

from fastapi.testclient import TestClient

from gaussianface.people.maintenance import run_maintenance
from gaussianface.service.application import create_app
from gaussianface.service.state import Service
from gaussianface.settings import Settings
from photos import ONE, TWO
from servers import problem
from stores import reading_of, site_at


def test_without_its_key_the_service_is_not_ready_and_tells_nobody_no_match(tmp_path, verifier):
    url = f"sqlite:///{tmp_path}/db"
    with site_at(url, tmp_path, encryption_key="k" * 32) as site:
        site.enrol("owner", reading_of(verifier, ONE))
    settings = Settings(database_url=url, data_dir=tmp_path, workers=1, api_keys="key")
    with TestClient(create_app(Service(settings)), headers={"Authorization": "Bearer key"}) as api:
        for reply in (
            api.post("/v1/identify", files={"image": TWO.read_bytes()}),
            api.get("/readyz"),
        ):
            assert problem(reply)[:2] == (503, "unavailable")
            assert "GAUSSIANFACE_ENCRYPTION_KEY" in reply.json()["detail"]


def test_an_unpacked_bundle_goes_with_its_last_template(release, tmp_path):
    with release.database("plain", "sqlite", tmp_path) as url, site_at(url, tmp_path) as site:
        assert len(site.enroller.prepare()) == 2
        (users_own := tmp_path / "bundles" / "mine").mkdir()
        run_maintenance(site.whole)
        assert len(list(users_own.parent.iterdir())) == 2
        site.faces.delete_subjects("local")
        run_maintenance(site.whole)
        assert list(users_own.parent.iterdir()) == [users_own]
