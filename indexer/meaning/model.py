"""A sentence-embedding model in ONNX form, from the Hugging Face hub or from a folder."""

import os
from pathlib import Path

import numpy as np
from xxhash import xxh3_64

from indexer.kernels import Array
from pagestore.errors import FirkinError

# Both libraries report to their makers unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
try:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation
except ImportError as error:
    raise FirkinError(
        f"Search by meaning needs {error.name}. Run `pip install '/path/to/firkin[meaning]'`, "
        "or run `firkin index` without MEANING_ENABLED."
    ) from None

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256


class Model:
    """Threads may share one. Each call uses one core."""

    def __init__(self, name: str, download: bool = False) -> None:
        """A folder's name wins over the hub's, and is made absolute."""
        folder = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (raises for ~nobody)
        if folder.is_dir() or name.startswith(("/", ".", "~")):
            self.name = str(folder)
        else:
            self.name, folder = name, _from_hub(name, download)
        self.folder = folder
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise FirkinError(
                f"There is no model in {folder}. MEANING_MODEL needs a folder with {_TOKENIZER} "
                "and model.onnx or onnx/model.onnx."
            )
        checksum = xxh3_64(weights.read_bytes())
        checksum.update((folder / _TOKENIZER).read_bytes())
        self.checksum = checksum.hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._special = set(self._tokenizer.added_tokens)  # such as the one for the unknown
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.dimensions = len(self.embed("word"))
        except Exception as error:  # Neither library has a narrower base class.
            raise FirkinError(f"{folder} holds no usable embedding model: {error}") from None

    def embed(self, text: str) -> Array:
        """A unit vector. Texts go one at a time: in a quantised batch they alter each other."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        mean: Array = tokens.reshape(ids.size, -1).mean(axis=0, dtype=np.float32)
        return mean / float(np.linalg.norm(mean))

    def pieces(self, word: str) -> int:
        """How many entries of its vocabulary the model needs to spell a word; 0 if it cannot."""
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        return 0 if any(piece in self._special for piece in ids) else len(ids)


def _from_hub(name: str, download: bool) -> Path:
    """A model that is already in the hub's cache is never asked for again."""
    from huggingface_hub import hf_hub_download

    failure: Exception | None = None
    for offline in (True, False)[: 1 + download]:
        for weights in _WEIGHTS:
            try:
                tokenizer = hf_hub_download(name, _TOKENIZER, local_files_only=offline)
                hf_hub_download(name, weights, local_files_only=offline)
                return Path(tokenizer).parent
            except Exception as error:  # The hub's own errors, and those of its HTTP client.
                failure = error
    if not download:
        raise FirkinError(f"The model {name} is not on this machine. Run `firkin index` to get it.")
    cause = str(failure).partition("\n")[0]
    raise FirkinError(
        f"MEANING_MODEL={name} is no folder, and the Hugging Face hub gave no ONNX model of "
        f"that name: {cause}"
    )
