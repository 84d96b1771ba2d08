"""These clients get no warnings, so leaving out an older bundle's subjects must be an error."""

import pytest

from calls import enrol
from other_clients import recognised, refusal, rekognition, send_file
from photos import ONE, STRANGER, TWO, one_behind_another
from servers import serving


def test_an_older_bundle_costs_only_its_own_subjects_and_says_so(release, tmp_path):
    with (
        release.database("plain", "sqlite", tmp_path) as url,
        # Format 1 supports no rate this low, as it supports none for a search of 48 at 1e-3.
        serving(tmp_path, database_url=url, compatibility_fmr=1e-5) as server,
    ):
        server.delete("/v1/subjects/007").raise_for_status()
        enrol(server, "new", STRANGER).raise_for_status()
        behind = recognised(server, one_behind_another(ONE, STRANGER))
        assert [name for name, _ in behind] == ["unknown", "new"]

        old = send_file(server, "/recognition/recognize", TWO)
        assert (refusal(old), "older model" in old.json()["message"]) == ((409, 0), True)
        client, image = rekognition(server), {"Bytes": TWO.read_bytes()}
        with pytest.raises(client.exceptions.InvalidParameterException, match="older model"):
            client.search_faces_by_image(CollectionId="default", Image=image)
