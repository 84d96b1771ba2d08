"""The routes for what a site has measured, and for its stored calibration."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from gaussianface.defaults import DEFAULT_FMR
from gaussianface.results.rates import SiteRates
from gaussianface.service.actions import rates
from gaussianface.service.context import Admin
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Text
from gaussianface.service.routes.options import InCollection, Options


class RatesOptions(InCollection):
    fmr: float = Field(DEFAULT_FMR, gt=0, lt=1)
    """The false-match rate at which to give the margins."""


class ForgetOptions(InCollection):
    key: Text | None = None
    """The id or the name of one door's key. Without it, every door of the collection forgets."""


router = APIRouter(tags=["Rates"], responses=documented(401, 403, 404, 409, 422, 500, 503))


@router.get("/v1/rates")
async def measured_rates(context: Admin, options: Annotated[RatesOptions, Query()]) -> SiteRates:
    """The impostor scores that the enrolled faces and each key's camera gave, and their margins."""
    return await rates.measured(context, options.fmr)


@router.delete("/v1/rates", status_code=204)
async def forget_rates(context: Admin, options: Annotated[ForgetOptions, Query()]) -> None:
    """Forget what the doors have measured. Each starts again from the enrolled faces' margin."""
    await rates.forget(context, options.key)


@router.delete("/v1/calibration", status_code=204)
async def forget_calibration(context: Admin, _: Annotated[Options, Query()]) -> None:
    """Drop the stored thresholds from `calibrate` and `calibrate-liveness`."""
    await rates.forget_calibration(context)
