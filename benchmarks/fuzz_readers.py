"""Feeds the readers damaged logs, and keeps each one that ends in a traceback or a hang.

python benchmarks/fuzz_readers.py SECONDS SEED_FILE...
"""

import gzip
import json
import random
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import asdict

from switchgate.schemas.corpus import PART
from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.check import LogCheck, record_line
from switchgate.tasks.ingest.corpus.rows import row_of
from switchgate.tasks.ingest.files import LogFile
from switchgate.tasks.ingest.records.reader import Reader

HANG_SECONDS = 10
MAX_SEED_BYTES = 12_000
ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "x",
    "\ud83d",
    '[{"',
    '"',
    [],
    {},
    [[]],
    [{}],
]
chance = random.Random(0)


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every container inside a value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def reshaped(value: Any, donor: Any) -> Any:
    """The value with a few of its parts replaced, removed or grafted from another."""
    value, donor = json.loads(json.dumps([[value], [donor]]))
    for _ in range(chance.randint(1, 4)):
        holder, key = chance.choice(list(slots(value)) or [([None], 0)])
        giver, given = chance.choice(list(slots(donor)))
        old, graft = holder[key], json.loads(json.dumps(giver[given]))
        if isinstance(old, str) and old.startswith(("{", "[")) and old.endswith(("}", "]")):
            holder[key] = reshaped_json(old, graft)
        elif isinstance(old, dict) and chance.random() < 0.5:
            old[str(given)] = graft
        elif chance.random() < 0.2:
            del holder[key]
        else:
            odd = json.loads(json.dumps(chance.choice(ODD)))
            holder[key] = chance.choice([odd, odd, graft, [old], json.dumps(old)])
    return value[0] if value else None


def reshaped_json(text: str, donor: Any) -> str:
    try:
        return json.dumps(reshaped(json.loads(text), donor))
    except ValueError:
        return text[: len(text) // 2]


def scratched(content: bytes) -> bytes:
    for _ in range(chance.randint(1, 5)):
        place = chance.randrange(len(content) + 1)
        noise = chance.choice([b"", b'"', b"\n", b",", b"[", b"{", b"\\", chance.randbytes(2)])
        content = content[:place] + noise + content[place + chance.choice([0, 1, 50, 10**9]) :]
    return content


def damaged_file(folder: Path, seeds: list[Path], entries: list[list[Any]]) -> Path:
    seed, kind = chance.choice(seeds), chance.random()
    if kind < 0.8:
        kin = chance.choice(entries)
        lines = [
            reshaped(chance.choice(kin), chance.choice(chance.choice(entries))) for _ in range(20)
        ]
        name, content = "case.jsonl", "\n".join(map(json.dumps, lines)).encode()
    elif kind < 0.9:
        name, content = f"case{seed.suffix}", scratched(seed.read_bytes()[:30_000])
    elif kind < 0.95:
        name, content = (
            f"case{seed.suffix}.gz",
            scratched(gzip.compress(seed.read_bytes()[:30_000])),
        )
    else:
        pq.write_table(pa.table({"prompt": ["a", "b"], "response": ["c", None]}), folder / "seed")
        name, content = "case.parquet", scratched((folder / "seed").read_bytes())
    (folder / name).write_bytes(content)
    return folder / name


def read(path: Path) -> None:
    signal.alarm(HANG_SECONDS)
    try:
        records = list(LogCheck([str(path)]).records())
        pa.Table.from_pylist([asdict(row_of(record)) for record in records], PART).validate(
            full=True
        )
        json.dumps([record_line(record) for record in records], default=str, allow_nan=False)
    except InputError:
        pass
    finally:
        signal.alarm(0)


def hung(*_signal: object) -> None:
    raise RuntimeError("hang")


def main(seconds: float, seeds: list[Path]) -> int:
    signal.signal(signal.SIGALRM, hung)
    read_from = (
        [entry for _, entry in Reader().entries(LogFile(seed, seed.name))] for seed in seeds
    )
    small = ([e for e in each if len(json.dumps(e)) < MAX_SEED_BYTES] for each in read_from)
    entries = [each for each in small if each]
    folder, faults, cases = Path(tempfile.mkdtemp()), set(), 0
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        path, cases = damaged_file(folder, seeds, entries), cases + 1
        try:
            read(path)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in faults:
                faults.add(place)
                print(place, repr(error)[:100], path.rename(folder / f"{cases}-{path.name}"))
    print(f"{cases:,} files, {len(faults)} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
