"""What an agent is told: the alert, the app's components and every convention that scoring relies on."""

from crosscause.cases.case import Case
from crosscause.cases.diagnosis import MAX_EVIDENCE_IDS, Diagnosis
from crosscause.cases.taxonomy import FAULT_TYPES, LAYERS
from crosscause.tools.tool import ToolSpec, plain_schema
from crosscause.tools.toolset import Toolset

_JOURNEY = """\
A user journey through a web application raised this alert:

{alert}

Find out from the recorded evidence why it failed, or that nothing is wrong: some alerts are false alarms. The backend \
serves other users too, so not every error in it belongs to this journey.{notes}

State each cause as a component, a layer and a type.

Component: the service or team that owns what misbehaved. It is never an endpoint, and never a caller that only passed \
the failure on.
{components}

Layer: where the fault was made.
{layers}

Type:
{types}

Conventions:
- A fault made by the proxy has the layer infrastructure. Its component is edge, or the owner of the route.
- For a broken contract either party is accepted, unless the evidence shows which one changed.
- A call that is refused or dropped is the fault of the service called, unless the evidence shows that the caller used \
a wrong address, or that another component brought the refusal about.
- A static file that a release lacks may be given the layer frontend or backend.
- A step that checks the page's health fails on an uncaught error, a static file that did not load, or a slow request, \
and names the first. A failed API call alone does not fail it.
- A request is slow if it takes more than 2,500 ms, unless the failed step names another budget.
- A cause is a fault that fired on this user's path and fails the journey, alone or together with another. Most \
failures have one, and some have two. A fault that did not fail the journey is not a cause, and naming it makes the \
answer wrong.
- A fault that another kept from firing is neither required nor penalised.
- The verdict is cause_found; or healthy, with no causes, if the journey worked; or test_fault, with no causes, if \
the app works as its teams intend and the test is wrong (stale_test, if a wanted change outdated it, scores the same); \
or setup_fault, if the test never got to exercise the app; or insufficient_evidence, which scores nothing.
- Cite at most {most_ids} evidence ids (such as req-12, span-40 or log-7) that the tools showed you. To show that \
something is absent, cite the item that lacks its counterpart."""

_CODE = """\
Find the root cause of this bug in the project's source code.

{alert}
{attachments}
Answer with the verdict cause_found, an explanation and the blocks. Leave causes empty."""

_BLOCKS = """

If the fault lies in source code, give the blocks that cause it: file (relative to the source's root), function, \
start_line and end_line. Lines count from 1 and end_line is inclusive. Name the smallest blocks that cause the fault, \
not those where it merely shows."""


def _listed(meanings: dict[str, str]) -> str:
    return "\n".join(f"- {name}: {meaning}" if meaning else f"- {name}" for name, meaning in meanings.items())


def task_for(case: Case, toolset: Toolset) -> str:
    manifest = case.manifest
    if manifest.kind == "code":
        names = ", ".join(f".artifacts/{name}" for name in case.files("attachments"))
        return _CODE.format(alert=manifest.alert, attachments=f"\nAttachments: {names}\n" if names else "") + _BLOCKS
    components = {
        item.name + (f" (also {', '.join(item.aliases)})" if item.aliases else ""): item.description
        for item in case.components
    }
    journey = _JOURNEY.format(
        alert=manifest.alert,
        notes="".join(f"\nNote: {note}" for note in manifest.notes),
        components=_listed(components),
        layers=_listed(LAYERS),
        types=_listed(FAULT_TYPES),
        most_ids=MAX_EVIDENCE_IDS,
    )
    return journey + _BLOCKS if toolset.reads_source else journey


SUBMIT = ToolSpec("submit_diagnosis", "Give your final answer. This ends the investigation.", plain_schema(Diagnosis))
