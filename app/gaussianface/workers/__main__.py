"""A worker: it takes jobs on standard input until that closes, and replies on standard output."""

import gc
import logging
import os
import pickle
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
from PIL import Image

from gaussianface.errors import GaussianFaceError, ModelMismatchError, TooLargeError
from gaussianface.imaging.size_limits import MAX_PIXELS
from gaussianface.models.bundle import Bundle
from gaussianface.models.onnx_session import share_working_memory
from gaussianface.monitoring.logs import log_as_json
from gaussianface.monitoring.timing import stage_times
from gaussianface.pipeline.verifier import Verifier
from gaussianface.workers.jobs import Job, JobReply
from gaussianface.workers.memory import MemoryCap
from gaussianface.workers.messages import write_reply

log = logging.getLogger("gaussianface.workers")


def perform(job: Job, verifiers: dict[str, Verifier], memory: MemoryCap) -> JobReply:
    """Run one job. `verifiers` keeps the bundles that are loaded so far, the served first."""
    with stage_times() as seconds:
        try:
            if job.model_id not in verifiers:
                served = next(iter(verifiers.values()))
                with memory.loading():
                    loaded = Verifier(Bundle.load(job.folder), served.liveness_model)
                if loaded.bundle.id != job.model_id:
                    raise ModelMismatchError("The bundle changed on disk. Restart the service.")
                verifiers[job.model_id] = loaded
            verifier = verifiers[job.model_id]
            if job.site:
                verifier = verifier.at_site(job.site)
            value = job.function(verifier, *job.arguments, **job.options)
            return JobReply(value, None, seconds)
        except GaussianFaceError as error:
            # Its traceback would keep the photo in memory until the next collection.
            error.__cause__ = error.__context__ = None
            return JobReply(None, error.with_traceback(None), seconds)
        except MemoryError:
            detail = "The image needs more memory than the service has. Scale it down."
            return JobReply(None, TooLargeError(detail), seconds)
        except Exception:
            log.exception("A job failed")
            detail = "The service failed. Treat this as no match, and retry."
            return JobReply(None, GaussianFaceError(detail), seconds)


def main() -> None:
    # A supervisor may signal the whole group. The service ends its workers once it has drained.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    log_as_json()
    warnings.filterwarnings("ignore", module="PIL")  # These can quote a photo's metadata.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # So can these.
    cv2.setNumThreads(1)
    share_working_memory()
    # Pillow refuses twice this number before its WebP decoder reserves memory for the canvas.
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2

    try:
        served = Verifier.load(Path(sys.argv[1]), sys.argv[2])
    except GaussianFaceError as error:
        log.error("%s", error)
        sys.exit(1)
    with (memory := MemoryCap()).loading():
        served.warm_up()
    gc.freeze()  # Later collections need not walk through the modules and the models.
    verifiers = {served.bundle.id: served}
    reply = JobReply(None, None, {})  # The first, empty one tells the service that we are ready.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            write_reply(replies, reply)
            del reply
            memory.give_back()
            reply = perform(pickle.load(sys.stdin.buffer), verifiers, memory)


if __name__ == "__main__":
    main()
