"""Open an ONNX network with the settings that all of the project's networks run under."""

import onnxruntime


def open_session(onnx: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # In case it was imported before this package.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Cores are used by running several requests.
    options.log_severity_level = 3  # Its remarks on a file's tidiness would break JSON logs.
    # Unpack quantised weights once as they load, and not for every face.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
