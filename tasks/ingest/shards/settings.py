"""How large shards are, and where they are read."""

import re
from math import ceil

from joblib import cpu_count
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings

from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.limits import MIB

# Each takes some 400 MB, most of it for Great Expectations.
MAX_DEFAULT_PROCESSES = 8


class WorkerSettings(BaseSettings, env_prefix="SWITCHGATE_", env_ignore_empty=True):
    shard_mib: float = Field(128, gt=0, allow_inf_nan=False)
    ingest_processes: int = Field(
        default_factory=lambda: min(cpu_count(), MAX_DEFAULT_PROCESSES), ge=1
    )
    dask_address: str | None = None

    @field_validator("dask_address")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"((tcp|tls|wss?)://)?[^/@]+:\d+", address):
            raise ValueError("it should look like tcp://scheduler:8786")
        return address

    @classmethod
    def read(cls) -> "WorkerSettings":
        try:
            return cls()
        except ValidationError as error:
            fault = error.errors()[0]
            name = f"SWITCHGATE_{fault['loc'][0]}".upper()
            cause = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"{name} is wrong: {cause.lower()}.") from None

    @property
    def shard_bytes(self) -> int:
        return ceil(self.shard_mib * MIB)
