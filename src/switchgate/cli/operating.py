"""Commands that keep watch: the audit, and serving both flows on Prefect."""

import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from uuid import UUID

from cyclopts import Parameter
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.exits import BLOCKING_FINDING, DONE
from switchgate.cli.review import PAIRS
from switchgate.cli.terminal import JsonFlag, Output, line, table

if TYPE_CHECKING:
    from switchgate.schemas.audit import Audit
    from switchgate.schemas.monitor import Monitor

HOME_PORT = 4201


def audit(monitor: MonitorFile, /, *, gate: bool = False, json: JsonFlag = False) -> int:
    """The nightly audit, now: ingest what is new and say what changed. Calls no model.

    Args:
        gate: Exit 10 on a blocking finding.
    """
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.schemas.monitor_file import load_monitor

    # A fault in the file is told at once, not after Prefect has started.
    load_monitor(monitor)
    with prefect_session():
        from switchgate.flows.audit import audit_flow

        audited = audit_flow(str(monitor.absolute()))
    Output(json).show(audited, lambda: _audit_summary(audited))
    return BLOCKING_FINDING if gate and audited.is_blocking else DONE


def _audit_summary(audited: "Audit") -> Iterator[RenderableType]:
    from switchgate.tasks.audit.page import facts, headline

    colour = "red" if audited.is_blocking else "yellow" if audited.findings else "green"
    about = line(f"  {audited.monitor}, audit {audited.number}", "dim")
    yield line(headline(audited), f"bold {colour}") + about
    for finding in audited.findings:
        style = "red" if finding.severity == "blocking" else "yellow"
        yield line(f"\n{finding.severity}: {finding.code}\n", style) + line(finding.message)
    yield line()
    yield table(["", ""], facts(audited))
    yield line(f"\nPage: {audited.report}")


def serve(
    monitors: Annotated[list[Path], Parameter(name="MONITOR")],
    /,
    *,
    port: int | None = None,
    home_host: str = "127.0.0.1",
    home_port: int | None = None,
    json: JsonFlag = False,
) -> None:
    """Serve NAME-audit (nightly), NAME-run, NAME-search and NAME-verify on Prefect, until stopped.

    Args:
        monitors: Monitor files.
        port: For Prefect's server and UI on loopback; 4200 by default.
        home_host: The address of the home page. Any but loopback needs SWITCHGATE_REVIEW_TOKEN.
        home_port: For the home page; by default 4201, or any free one if that is taken.
    """
    from switchgate.cli.prefect_session import serving_session
    from switchgate.schemas.monitor_file import load_monitor

    loaded = [load_monitor(monitor) for monitor in monitors]
    _require_own_names(loaded)
    from switchgate.flows.serving import deployments_of, serve_deployments

    deployments = [one for monitor in loaded for one in deployments_of(monitor)]
    home_url = _serve_home_page(loaded, home_host, home_port)
    with serving_session(port) as (api_url, ui_url):

        def ready(ids: dict[str, UUID]) -> None:
            pages = {name: f"{ui_url}/deployments/deployment/{id_}" for name, id_ in ids.items()}
            document = {
                "api_url": api_url,
                "ui_url": ui_url,
                "home_url": home_url,
                "deployments": pages,
            }
            Output(json).show(document, lambda: _serving_summary(loaded, document))

        serve_deployments(deployments, ready)


def _serve_home_page(monitors: Sequence["Monitor"], host: str, port: int | None) -> str:
    """Returns its address. Flow runs find that without the token in their environment."""
    from switchgate.review.home import home_app
    from switchgate.review.server import TOKEN_VARIABLE, Access, listen, server_of
    from switchgate.schemas.errors import InputError
    from switchgate.store.home import Home
    from switchgate.tasks.stage import HOME_PAGE_VARIABLE

    access = Access(host, os.environ.get(TOKEN_VARIABLE))
    app = home_app(Home(), [one.name for one in monitors], access, PAIRS)
    try:
        listener = listen(host, HOME_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise InputError(f"Cannot listen on {host}:{port}. Give another --home-port.") from None
        listener = listen(host, 0)
    port = listener.getsockname()[1]
    os.environ.setdefault(HOME_PAGE_VARIABLE, f"http://{host}:{port}")
    threading.Thread(target=server_of(app).run, args=([listener],), daemon=True).start()
    return access.url(port, None)


def _require_own_names(monitors: Sequence["Monitor"]) -> None:
    from switchgate.schemas.errors import InputError

    files: dict[str, Path] = {}
    for monitor in monitors:
        if (other := files.setdefault(monitor.name, monitor.file)) != monitor.file:
            raise InputError(
                f'{other} and {monitor.file} are both named "{monitor.name}". Rename one.'
            )


def _serving_summary(
    monitors: Sequence["Monitor"], served: dict[str, Any]
) -> Iterator[RenderableType]:
    for monitor in monitors:
        schedule = monitor.schedule
        for kind in ("audit", "run", "search", "verify"):
            name, cron = f"{monitor.name}-{kind}", dict(schedule).get(kind)
            when = f'at "{cron}" ({schedule.timezone})' if cron else "on demand"
            yield line(name, "bold") + line(f"  {when}\n  {served['deployments'][name]}")
    yield line(f"\nOther commands are recorded there too with PREFECT_API_URL={served['api_url']}")
    yield line(f"Verdicts, findings and reports are at {served['home_url']}")
    yield line("Serving. Stop with Ctrl-C.")


COMMANDS = (audit, serve)
