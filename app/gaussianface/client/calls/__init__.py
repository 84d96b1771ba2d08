"""The clients' methods. Each is written once, as a function that returns its `Call`."""

from gaussianface.client.calls.administration import AdministrationCalls
from gaussianface.client.calls.challenges import ChallengeCalls
from gaussianface.client.calls.doors import DoorCalls
from gaussianface.client.calls.photos import PhotoCalls
from gaussianface.client.calls.subjects import SubjectCalls


class Calls(PhotoCalls, SubjectCalls, ChallengeCalls, DoorCalls, AdministrationCalls):
    pass
