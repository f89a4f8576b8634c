"""Sentence embeddings from an ONNX model, run on this machine. Needs the `embeddings` extra."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from switchgate.schemas.errors import InputError
from switchgate.store.extras import require_extra

# Stored clusters mean nothing under other weights, so the revision is fixed.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("onnx/model.onnx", "tokenizer.json")
BATCH = 32
LONGEST_TOKENS = 256


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """The sum of each text's token vectors. Texts of like length share a batch, to pad less."""
    session, tokenizer = _load(model)
    order = np.argsort([len(text) for text in texts], kind="stable")
    batches = [
        _embed_batch(session, tokenizer, [texts[at] for at in order[start : start + BATCH]])
        for start in range(0, len(texts), BATCH)
    ]
    vectors: NDArray[np.float32] = np.vstack(batches)[np.argsort(order)]
    return vectors


def _embed_batch(session: Any, tokenizer: Any, texts: list[str]) -> Any:
    encodings = tokenizer.encode_batch(texts)
    ids = np.array([one.ids for one in encodings], np.int64)
    mask = np.array([one.attention_mask for one in encodings], np.int64)
    given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    tokens = session.run(None, {one.name: given[one.name] for one in session.get_inputs()})[0]
    return (tokens * mask[:, :, None]).sum(axis=1, dtype=np.float32)


@cache
def _load(model: str) -> tuple[Any, Any]:
    require_extra("embeddings", "Clustering by meaning")
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Padding, Tokenizer, Truncation

    weights, vocabulary = (_file(model, name) for name in FILES)
    options = SessionOptions()
    # Threads that spin while they wait make it many times slower on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = Padding(), Truncation(max_length=LONGEST_TOKENS)
        return InferenceSession(weights, options, ["CPUExecutionProvider"]), tokenizer.compile()
    # Neither library's errors share a narrower class.
    except Exception as error:
        raise InputError(f"The embedding model {model} cannot be loaded: {error}") from None


def _file(model: str, name: str) -> str:
    """From a folder, or else from the Hugging Face Hub, as `owner/name@revision`."""
    if Path(model).is_absolute():
        if not Path(model, name).is_file():
            raise InputError(f"{model} has no {name}. The folder must hold {' and '.join(FILES)}.")
        return str(Path(model, name))
    from huggingface_hub import hf_hub_download

    repository, _, revision = model.partition("@")
    try:
        return str(hf_hub_download(repository, name, revision=revision))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} of {repository} cannot be downloaded ({type(error).__name__}). Check the "
            "network, or give a folder that holds it as --embedding-model."
        ) from None
