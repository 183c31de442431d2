"""How the commands set JAX up: a private cache of compiled code, so that only the first run compiles."""

import os

from platformdirs import user_cache_path

from bayesieve.network.runtime import mend_cache_on_warning


def prepare_jax() -> None:
    """Set JAX's variables before it is imported; worker processes inherit them."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or one process takes 75% of a GPU
    mend_cache_on_warning()
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    folder = user_cache_path("bayesieve") / "compiled"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return
    # JAX runs what it finds there, so nobody else may be able to write to it.
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
