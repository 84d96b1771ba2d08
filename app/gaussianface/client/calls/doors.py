"""Calls that doors make, and calls about doors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from gaussianface.client.calls.building import change, reading
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import InCollection, Moment, PairingOptions, ReportOptions
from gaussianface.client.transport import Call
from gaussianface.results.doors import (
    Acceptance,
    BadgeAnswer,
    DoorDecisions,
    DoorList,
    DoorReceipt,
    DoorVisit,
    Pairing,
)


class DoorCalls:
    @Endpoint
    def doors(self, *, since: Moment = None, **options: Unpack[InCollection]) -> Call[DoorList]:
        return reading(DoorList.model_validate_json, "/v1/doors", since=since, **options)

    @Endpoint
    def acceptance(
        self, *, since: Moment = None, until: Moment = None, **options: Unpack[InCollection]
    ) -> Call[Acceptance]:
        parse = Acceptance.model_validate_json
        return reading(parse, "/v1/doors/acceptance", since=since, until=until, **options)

    @Endpoint
    def create_pairing(self, name: str, **limits: Unpack[PairingOptions]) -> Call[Pairing]:
        fields = {"name": name, **limits}
        return change(Pairing.model_validate_json, "POST", "/v1/doors/pairings", fields)

    @Endpoint
    def door_decisions(self, cursor: int | None = None) -> Call[DoorDecisions]:
        """Wait up to two seconds for decisions at the tablet that has this key's name."""
        return reading(DoorDecisions.model_validate_json, "/v1/doors/decisions", cursor=cursor)

    @Endpoint
    def present_badge(self, badge: str, **options: Unpack[InCollection]) -> Call[BadgeAnswer]:
        """The answer is true only for a holder with `badge_alone`. Others need a challenge."""
        fields = {"badge": badge, **options}
        return change(BadgeAnswer.model_validate_json, "POST", "/v1/doors/badge", fields)

    @Endpoint
    def report_door(
        self, status: str, *, visits: Iterable[DoorVisit] = (), **options: Unpack[ReportOptions]
    ) -> Call[DoorReceipt]:
        """Call it every 15 seconds. A visit that is sent again is not recorded again."""
        fields = {
            "status": status,
            "visits": [v.model_dump(mode="json") for v in visits],
            **options,
        }
        call = change(DoorReceipt.model_validate_json, "POST", "/v1/doors/reports", fields)
        return replace(call, repeatable=True)
