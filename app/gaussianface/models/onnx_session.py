"""Open and run an ONNX network, with the settings that all of the project's networks share."""

import cv2
import numpy as np
import onnxruntime

from gaussianface.arrays import Floats, Pixels


def share_working_memory() -> None:
    """Let the sessions opened from now on use one block, which then stays in the processor's cache.

    This concerns the whole process, so only a process that is ours may call it.
    """
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


def open_session(onnx: bytes, any_size: bool = False) -> onnxruntime.InferenceSession:
    """`any_size` is for a network that reads pictures of many sizes."""
    onnxruntime.disable_telemetry_events()  # In case it was imported before this package.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Cores are used by running several requests.
    options.log_severity_level = 3  # Its remarks on a file's tidiness would break JSON logs.
    options.enable_mem_pattern = not any_size  # It reserves a block for each size.
    # Unpack quantised weights once as they load, and not for every face.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.add_session_config_entry("session.use_env_allocators", "1")  # If there is one.
    return onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])


def run_on(session: onnxruntime.InferenceSession, pixels: Pixels) -> list[Floats]:
    """The outputs for one RGB picture, of a network that reads values from 0 to 255.

    Our 8-bit networks read RGBA bytes as they lie in memory. All others read planes of floats.
    """
    given = session.get_inputs()[0]
    if given.type == "tensor(uint8)":
        values = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    else:
        values = np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32)
    outputs: list[Floats] = session.run(None, {given.name: values[None]})
    return outputs
