"""From evidence to a verdict: gather the candidates for each failed step, weigh them, and answer."""

from collections.abc import Iterable, Iterator

from crosscause.analysis import answer
from crosscause.analysis.candidates.candidate import PLAIN_ERRORS, Candidate
from crosscause.analysis.candidates.gathering import gather
from crosscause.analysis.chain import link
from crosscause.analysis.choice import ENOUGH_FOR_A_VERDICT, SUREST, Weighed, weigh
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.analysis.text.vocabulary import gist, words
from crosscause.cases.evidence import Evidence
from crosscause.cases.taxonomy import Component

_WORTH_A_MENTION = 0.05
_SUSPICIOUS = 0.3
_MOST_ALTERNATIVES = 3
_NO_ZONE = "The logs name no time zone, and nothing ties them to the browser's clock, so they may be misread."


def analyse(
    evidence: Evidence,
    healthy: Evidence | None = None,
    components: Iterable[Component] = (),
    others: Iterable[Evidence] = (),
) -> Analysis:
    """`healthy` is a passing run of the same test. `others` are other tests that passed."""
    return analyse_incident(Incident.of(evidence, healthy, components, others))


def analyse_incident(incident: Incident) -> Analysis:
    run = incident.run
    analysis = _decide(incident)
    # After a soft assertion, a later check may name the fault that the first one only met.
    for later in map(incident.at, run.failures[1:] if analysis.verdict == "insufficient_evidence" else ()):
        if (other := _decide(later)).causes:
            analysis = other
            break
    analysis.journey = run.journey.name if run.journey else None
    analysis.test, analysis.page = answer.test_of(incident), answer.page_of(incident)
    analysis.compared_with_healthy = incident.healthy is not None
    analysis.clock_skew_ms = None if run.skew_ns is None else round(run.skew_ns / MS)
    analysis.joins = [answer.as_join(call) for call in run.calls] if run.has_browser else []
    return analysis


def _decide(incident: Incident) -> Analysis:
    candidates = gather(incident)
    weighed = weigh(candidates)
    best, probability = weighed[0][:2] if weighed else (None, 0.0)
    if reason := _why_healthy(incident, [each for each in weighed if each.probability >= _SUSPICIOUS]):
        noticed = _alternatives(incident, candidates, [])
        for cause in noticed:
            cause.doubts = ["the journey was not stopped by it"]
        last = [step.id for step in incident.run.steps[-1:]] or [call.id for call in incident.run.calls[-1:]]
        sure = SUREST if incident.run.passed else ENOUGH_FOR_A_VERDICT
        chain = answer.chain_of([link(reason, *last)])
        return Analysis(verdict="healthy", summary=reason, confidence=sure, chain=chain, alternatives=noticed)
    further = list(_further_causes(incident, best, candidates)) if best and best.cause else []
    # Two faults that each fail the journey do not make each other less likely.
    both = {cause.component for cause in further}
    probability += sum(w.probability for w in weighed[1:] if w.candidate.cause and w.candidate.cause.component in both)
    # A plain assertion is not about the page, but about some earlier call.
    is_plain = incident.step and incident.step.subject in ("value", "code")
    is_blind = best and best.is_guess and not (incident.run.is_traced if is_plain else incident.page)
    probability = min(probability, SUREST)
    if best is None or is_blind or not weighed[0]._replace(probability=probability).is_enough:
        return _unsettled(incident, candidates, weighed)
    collect = answer.what_to_collect(incident, best)
    unzoned = best.cause and incident.run.has_browser and incident.run.evidence.logs.count("zone_unknown")
    if unzoned or not incident.run.has_browser:
        # The backend alone does not say whose journey failed.
        probability = ENOUGH_FOR_A_VERDICT
    first = answer.as_cause(incident, best, probability)
    if unzoned:
        first.chain += answer.chain_of([link(_NO_ZONE)])
        collect.append("The logs' time zone, for `--zone`.")
    first.chain += answer.chain_of(link(f"Also: {c.summary}", *c.links[0].evidence_ids) for c in weighed[0].others)
    first.chain += answer.chain_of(answer.errors_beside(best, candidates, first))
    causes = [first, *further] if best.cause else []
    return Analysis(
        verdict=best.verdict,
        is_guess=best.is_guess,
        summary=best.summary,
        confidence=first.confidence,
        next_step=best.next_step,
        fingerprint=f"{best.verdict}: {best.key or gist(best.summary)}",
        causes=causes,
        alternatives=_alternatives(
            incident, candidates, weighed[1:], [first, *causes], 0 if best.is_guess else _WORTH_A_MENTION
        ),
        chain=first.chain,
        collect=collect,
    )


def _unsettled(incident: Incident, candidates: list[Candidate], weighed: list[Weighed]) -> Analysis:
    collect, seen = answer.what_to_collect(incident, None), answer.what_the_test_saw(incident)
    seen += answer.aftermath(incident)
    summary = "Nothing in this evidence explains a failure, which does not show that the app is healthy."
    if incident.step:
        summary = f"{incident.step.description.rstrip('.')}; this evidence does not settle why."
    lead = weighed[0].candidate if weighed and weighed[0].probability >= _WORTH_A_MENTION else None
    return Analysis(
        verdict="insufficient_evidence",
        summary=summary,
        confidence=round(weighed[0].probability, 2) if weighed else 0,
        next_step=f"Check the first lead. {lead.next_step}"
        if lead
        else f"Collect more. {''.join(collect[:1])}".strip(),
        chain=answer.chain_of(seen),
        alternatives=_alternatives(incident, candidates, weighed, least=0),
        collect=collect,
    )


def _why_healthy(incident: Incident, suspects: list[Weighed]) -> str | None:
    """A test that passed, or a run that does all that it should. Seeing no error in a HAR is not enough."""
    run, healthy = incident.run, incident.healthy
    if run.passed:
        return (
            "The test failed, as it is marked to."
            if run.journey and run.journey.expected_to_fail
            else "The test passed."
        )
    if run.failures or not run.has_browser or not all(_went_on_after(incident, each.candidate) for each in suspects):
        return None
    if run.steps:
        return "The trace does not record the test's outcome. Each of its steps passed, and nothing suggests a failure."
    if healthy and healthy.calls and not run.lacks_bodies and not incident.falls_short:
        return "The outcome is not recorded, but this run makes every page load and write of the passing one."
    return None


def _went_on_after(incident: Incident, suspect: Candidate) -> bool:
    if not incident.run.steps:
        return (
            incident.run.moves_between(suspect.time_ns, incident.start_ns) > 0 and "state_lost" not in suspect.features
        )
    checked = any(step.kind == "expect" and (step.time_ns or 0) > suspect.time_ns for step in incident.run.steps)
    is_incidental = "users_request" not in suspect.features
    return "got_past" in suspect.features or (
        is_incidental and (checked or bool(suspect.features & {"recurring", "differs"}))
    )


def _further_causes(incident: Incident, first: Candidate, candidates: list[Candidate]) -> Iterator[RankedCause]:
    """What would have failed the journey without the first cause."""
    named, step = [first], incident.step
    for later in (failure for failure in incident.run.failures if step and failure.number > step.number):
        at_step, known = incident.at(later), [cause.cause for cause in named]
        # A delay cannot explain a wrong result, nor the other way round.
        is_apart = step and step.over_budget != later.over_budget
        rest = [candidate for candidate in gather(at_step) if not (is_apart and candidate.cause in known)]
        for best, probability, *_ in [each for each in weigh(rest) if each.candidate.cause][:1]:
            follows = best.features & {"follows_another", "no_reaction", "odd_reply"} or (
                not best.features & PLAIN_ERRORS and _may_have_spoilt(incident, first, best)
            )
            is_own = is_apart or (probability >= ENOUGH_FOR_A_VERDICT and not follows)
            is_again = best.is_inferred and best.cause and best.cause.component in (c and c.component for c in known)
            if probability >= _SUSPICIOUS and is_own and best.cause not in known and (is_apart or not is_again):
                named.append(best)
                yield answer.as_cause(at_step, best, probability)
    if len(named) == 1 and (other := next((c for c in candidates if _also_fails(incident, first, c)), None)):
        yield answer.as_cause(incident, other, ENOUGH_FOR_A_VERDICT)


def _may_have_spoilt(incident: Incident, first: Candidate, later: Candidate) -> bool:
    """One wrong value leads to others, unless its service had no part in the request that brought them."""
    trace = later.exchange and later.exchange.trace
    is_value = first.cause is not None and first.cause.type == "data"
    if not (first.cause and first.cause.layer == "backend" and first.exchange and trace) or first.exchange.is_write:
        return is_value
    return is_value and first.cause.component in map(incident.owners.of_service, trace.services)


def _also_fails(incident: Incident, first: Candidate, other: Candidate) -> bool:
    """Someone else held up the failing request, or the next checks need another request that failed."""
    step, exchange = incident.step, other.exchange
    if not (step and exchange and first.cause and other.cause) or other.background or other.cause == first.cause:
        return False
    if "slow" in other.features and "slow" not in first.features and exchange is not first.exchange:
        return {"very_slow", "awaited", "stated_by_backend"} <= other.features and bool(first.features & PLAIN_ERRORS)
    if exchange is first.exchange:
        slow, failed = sorted((first, other), key=lambda candidate: "slow" not in candidate.features)
        apart = other.cause.component != first.cause.component and failed.cause and failed.cause.type != "latency"
        is_fault = failed is first or failed.features & {*PLAIN_ERRORS, "holds_the_value"}
        return bool("very_slow" in slow.features and apart and is_fault and exchange.status and exchange.backend.rule)
    skipped = incident.run.steps[step.number :]
    checks = skipped[: next((n for n, each in enumerate(skipped) if each.kind != "expect"), len(skipped))]
    needed = words(" ".join(f"{check.title} {check.selector or ''}" for check in checks if check.status != "passed"))
    is_plain = other.features & PLAIN_ERRORS and exchange.role == "api" and other.time_ns >= incident.start_ns
    return bool(is_plain and (words(exchange.path) - words(first.where)) & needed)


def _alternatives(
    incident: Incident,
    candidates: list[Candidate],
    weighed: list[Weighed],
    named: Iterable[RankedCause] = (),
    least: float = _WORTH_A_MENTION,
) -> list[RankedCause]:
    """Other leads, then plain errors, which are worth ruling out aloud however unlikely they are."""
    leads = [(each.candidate, max(0.01, each.probability)) for each in weighed if each.probability >= least]
    apart = (c for c in candidates if not c.features & {"follows_another", "asked_for_by_test"})
    errors = [(candidate, 0.0) for candidate in apart if candidate.features & PLAIN_ERRORS]
    shown: list[RankedCause] = []
    known = {(cause.component, cause.where) for cause in named}
    for cause in (answer.as_cause(incident, *each) for each in (*leads[:2], *errors, *leads[2:])):
        if (cause.component, cause.where) not in known and len(shown) < _MOST_ALTERNATIVES:
            known.add((cause.component, cause.where))
            shown.append(cause)
    return sorted(shown, key=lambda cause: -cause.confidence)
