"""Calls that doors make, and calls about doors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from gaussianface.client.calls.building import change
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import InCollection, ReportOptions
from gaussianface.client.transport import Call
from gaussianface.results.doors import BadgeAnswer, DoorReceipt, DoorVisit


class DoorCalls:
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
