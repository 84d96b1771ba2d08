"""A client for the service, blocking and async."""

from gaussianface.client.clients import AsyncClient, Client
from gaussianface.client.transport import ServiceError

__all__ = ["AsyncClient", "Client", "ServiceError"]
