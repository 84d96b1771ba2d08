"""What an admin can see and do about the site's thresholds."""

from gaussianface.access import audit
from gaussianface.people.site_rates.report import RatesReporter
from gaussianface.results.rates import SiteRates
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.actions.reading import probe_shape
from gaussianface.service.auth import require_operator
from gaussianface.service.context import Context


async def measured(context: Context, fmr: float) -> SiteRates:
    collection = context.collection
    models = await as_admin(context, collection.enroller.prepare)
    shaped = [(model, await probe_shape(context, model)) for model in models]
    report = RatesReporter(collection.store, collection.gallery).report
    return await as_admin(context, report, fmr, shaped)


async def forget_calibration(context: Context) -> None:
    """Go back to the served models' own thresholds, in every collection."""
    require_operator(context.caller)
    await as_admin(context, _forget_calibration, context)


def _forget_calibration(context: Context) -> None:
    store = context.collection.store
    with store.database.writing() as connection:
        store.registry.forget_calibration(connection)
        audit.record(connection, context.caller.name, "update", None, "calibration_removed")
