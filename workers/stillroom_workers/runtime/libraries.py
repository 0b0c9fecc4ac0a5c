"""The variables that libraries read when they are imported."""

import os


def configure() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false", HF_HUB_DISABLE_TELEMETRY="1")
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", ORT_DISABLE_TELEMETRY="1")
    os.environ["PYTHONUTF8"] = "1"  # For the processes that this one starts.
