"""The thresholds that an admin calibrated for a site, apart from the folders that brought them.

The database keeps them, so that a restart or a restore without those folders loosens nothing.
"""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from gaussianface.decision.curve import Curve
from gaussianface.decision.site import UsualStrangers
from gaussianface.liveness.model import LivenessModel
from gaussianface.methods.base import Method
from gaussianface.models.bundle import Bundle, Manifest
from gaussianface.models.conversion import conversion


def margin_for(method: Method, recipe_margin: float) -> float:
    """By how much `train` divides a rate before it measures this method's threshold."""
    return recipe_margin if {"embedding", "regions"} & {*method.needs} else 1.0


def usual_strangers(bundle: Bundle, name: str) -> UsualStrangers:
    """How strangers scored under this method in training, whatever has been calibrated since."""
    margin = margin_for(bundle.methods[name], bundle.manifest.recipe.get("margin", 1.0))
    return UsualStrangers.of(bundle.base_curves[name], margin)


class SiteThresholds(BaseModel):
    """The thresholds of a bundle that `calibrate` wrote."""

    id: str
    base_id: str
    """Of the bundle that it is a copy of."""
    networks: dict[str, str]
    """The checksums of that bundle's networks."""
    methods: dict[str, tuple[dict[str, Any], dict[str, Any]]]
    """By method, `Curve.as_json` of the thresholds before and after calibration."""

    @classmethod
    def of(cls, bundle: Bundle) -> Self | None:
        """None unless the bundle is a calibrated one."""
        if not (manifest := bundle.manifest).base_name:
            return None
        methods = {
            name: (bundle.base_curves[name].as_json(), each.as_json())
            for name, each in bundle.curves.items()
        }
        base_id, networks = manifest.base.id, manifest.networks
        return cls(id=manifest.id, base_id=base_id, networks=networks, methods=methods)

    def suit(self, manifest: Manifest) -> bool:
        """Whether the calibrated bundle's subjects could move to this one."""
        return conversion(self.networks, manifest.networks) is not None

    def applied_to(self, bundle: Bundle) -> Bundle:
        """The base bundle gets the site's thresholds. Another's rise as far as they did."""
        own_id, curves = bundle.manifest.id, dict(bundle.curves)
        same = own_id == self.base_id
        for name in curves.keys() & self.methods.keys():
            before, after = map(Curve.from_json, self.methods[name])
            curves[name] = after if same else _raised(curves[name], before, after)
        reply_id = self.id if same else f"{own_id}+{self.id}"
        return replace(bundle, curves=curves, calibrated_id=reply_id)


class LivenessThreshold(BaseModel):
    """The threshold of a folder that `calibrate-liveness` wrote."""

    network: str
    """The SHA-256 of the network whose scores it is for."""
    threshold: float


class SiteCalibration(BaseModel):
    """What the service applies on top of the folders that it was started with."""

    thresholds: SiteThresholds | None = None
    liveness: LivenessThreshold | None = None

    def applied_to(self, bundle: Bundle) -> Bundle:
        return self.thresholds.applied_to(bundle) if self.thresholds else bundle

    def applied_to_liveness(self, model: LivenessModel | None) -> LivenessModel | None:
        if model is None or self.liveness is None:
            return model
        changed = copy.copy(model)
        changed.recipe = model.recipe.model_copy(update={"threshold": self.liveness.threshold})
        return changed


def _raised(own: Curve, before: Curve, after: Curve) -> Curve:
    """Only the rise at each rate carries over, in proportion to the spread of strangers' scores."""
    ours, theirs = (each.score_at(0.1) - each.score_at(0.5) for each in (own, before))
    rise = np.interp(np.log(own.rates), np.log(after.rates), after.thresholds - before.thresholds)
    thresholds = np.maximum.accumulate((own.thresholds + rise * ours / max(theirs, 1e-6))[::-1])[
        ::-1
    ]
    extrapolated = max(own.extrapolated, int(np.searchsorted(own.rates, after.min_measured_fmr)))
    return replace(own, thresholds=thresholds, extrapolated=min(extrapolated, len(own.rates) - 1))
