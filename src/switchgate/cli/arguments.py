"""Arguments that many commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

MonitorFile = Annotated[Path, Parameter(help="The Monitor file.")]
RunName = Annotated[str, Parameter(help='A Run\'s id, or "latest".')]
Overwrite = Annotated[bool, Parameter(help="Replace the file if it exists.")]
