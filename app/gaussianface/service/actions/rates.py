"""What an admin can see and do about the site's thresholds."""

from gaussianface.access import audit
from gaussianface.errors import ForbiddenError
from gaussianface.people.site_rates.admin import RatesAdmin
from gaussianface.results.rates import SiteRates
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.actions.keys import list_keys
from gaussianface.service.actions.reading import probe_shape
from gaussianface.service.auth import require_operator
from gaussianface.service.context import Context


async def measured(context: Context, fmr: float) -> SiteRates:
    """An admin with groups is shown only the doors whose keys they may list."""
    collection = context.collection
    models = await as_admin(context, collection.enroller.prepare)
    shaped = [(model, await probe_shape(context, model)) for model in models]
    report = RatesAdmin(collection.store, collection.gallery).report
    rates = await as_admin(context, report, fmr, shaped)
    if context.caller.groups is None:
        return rates
    own = {key.key_id for key in (await list_keys(context)).keys}
    return rates.model_copy(update={"keys": [key for key in rates.keys if key.key_id in own]})


async def forget(context: Context, key: str | None) -> None:
    """Forget what the collection's doors have measured, or what one has."""
    if context.caller.groups is not None:  # A door's scores protect every group.
        raise ForbiddenError("This needs an admin's key that has no groups.")
    admin = RatesAdmin(context.collection.store, context.collection.gallery)
    await as_admin(context, admin.forget, context.caller.name, key)


async def forget_calibration(context: Context) -> None:
    """Go back to the served models' own thresholds, in every collection."""
    require_operator(context.caller)
    await as_admin(context, _forget_calibration, context)


def _forget_calibration(context: Context) -> None:
    store = context.collection.store
    with store.database.writing() as connection:
        store.registry.forget_calibration(connection)
        audit.record(connection, context.caller.name, "update", None, "calibration_removed")
