"""Opens the place where artifacts are kept: a folder, or a prefix in an S3 bucket."""

from functools import cache
from pathlib import Path
from typing import Any

from upath import UPath

from switchgate.schemas.errors import InputError
from switchgate.store.extras import require_extra
from switchgate.store.trouble import s3_trouble

SETTING = "SWITCHGATE_ARTIFACTS_URL"


def artifacts_at(url: str) -> UPath:
    scheme, _, place = url.rpartition("://")
    if scheme in ("", "file"):
        return UPath(Path(place).expanduser().absolute())
    # The URL stays out of the message, as it may hold a password.
    if scheme != "s3" or not (bucket := place.partition("/")[0]) or "@" in bucket:
        raise InputError(f"{SETTING} must be a folder, or look like s3://bucket/prefix.")
    return _on_s3(url)


@cache
def _on_s3(url: str) -> UPath:
    require_extra("s3", SETTING)
    # Other machines write here too, so no listing may be remembered.
    root = UPath(url, use_listings_cache=False)
    s3: Any = root.fs
    bucket, _, prefix = root.path.rstrip("/").partition("/")
    try:
        # Later, a missing bucket or a refused key would only look like missing files.
        s3.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{prefix}/".lstrip("/"), MaxKeys=1)
    except FileNotFoundError:
        raise InputError(f'There is no bucket "{bucket}". Create it, or mend {SETTING}.') from None
    except Exception as error:
        raise InputError(s3_trouble(error)) from None
    return root
