"""From evidence to a verdict: join, detect, rank, decide."""

from collections.abc import Iterable

from crosscause.analysis.detectors import (
    assets,
    bodies,
    delays,
    ending,
    event_names,
    events,
    jobs,
    logged,
    rendered,
    replies,
    scripts,
    shown,
    silence,
    stale,
    state,
)
from crosscause.analysis.findings import Finding, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.journey_run import Run
from crosscause.analysis.observed.exchange import MS
from crosscause.analysis.rank.advice import what_to_collect
from crosscause.analysis.rank.causes import ENOUGH_FOR_A_CAUSE, choose, differs
from crosscause.analysis.rank.chains import as_cause, as_join, chain_of, what_the_user_saw
from crosscause.analysis.rank.scores import Ranked, Ranking
from crosscause.analysis.result import Analysis, RankedCause
from crosscause.cases.evidence import Evidence
from crosscause.cases.taxonomy import Component

DETECTORS = (
    replies,
    assets,
    delays,
    bodies,
    state,
    scripts,
    events,
    event_names,
    shown,
    silence,
    jobs,
    rendered,
    ending,
    logged,
    stale,
)
# What these find in the healthy run is noise. The others compare request by request, since state matters to them.
NOISE_DETECTORS = (replies, assets, state, scripts, events, event_names)

_SOLID = 0.8
_SUSPICIOUS = 0.55
_MOST_ALTERNATIVES = 3
_SUREST_FROM_THE_BACKEND = 0.5
"""It does not say whose journey failed."""


def analyse(
    evidence: Evidence,
    healthy: Evidence | None = None,
    components: Iterable[Component] = (),
    others: Iterable[Evidence] = (),
) -> Analysis:
    """`others` are other tests that passed: what also occurs in them is background."""
    return analyse_incident(Incident.of(evidence, healthy, components))


def analyse_incident(incident: Incident) -> Analysis:
    run = incident.run
    ranking = Ranking(incident, findings_in(incident), _usual_signatures(incident))
    rankings = [ranking.against(failure) for failure in run.failures] or [ranking.against(None)]
    analysis = _decide(incident, rankings)
    analysis.journey = run.journey.name if run.journey else None
    analysis.compared_with_healthy = incident.healthy is not None
    analysis.clock_skew_ms = None if run.skew_ns is None else round(run.skew_ns / MS)
    analysis.joins = [as_join(call) for call in run.calls] if run.has_browser else []
    return analysis


def findings_in(incident: Incident) -> list[Finding]:
    return [finding for detector in DETECTORS for finding in detector.detect(incident)]


def _usual_signatures(incident: Incident) -> set[tuple[str, ...]]:
    if incident.healthy is None:
        return set()
    alone = Incident(incident.healthy, None, incident.owners)
    return {finding.signature for detector in NOISE_DETECTORS for finding in detector.detect(alone)}


def _decide(incident: Incident, rankings: list[list[Ranked]]) -> Analysis:
    run, first = incident.run, rankings[0]
    if reason := _why_healthy(incident, first):
        noticed = _alternatives(incident, first, [], 1.5)
        for cause in noticed:
            cause.doubts = ["the journey was not stopped by it"]
        last = [step.id for step in run.steps[-1:]] or [call.id for call in run.calls[-1:]]
        return Analysis(verdict="healthy", summary=reason, chain=chain_of([link(reason, *last)]), alternatives=noticed)
    chosen = choose(incident, rankings)
    if not chosen:
        return Analysis(
            verdict="insufficient_evidence",
            summary=_why_unexplained(run),
            chain=chain_of(what_the_user_saw(run.failures[0] if run.failures else None)),
            alternatives=_alternatives(incident, first, [], ENOUGH_FOR_A_CAUSE),
            collect=what_to_collect(incident, None, settled=False),
        )
    ranked_with = next(ranking for ranking in rankings if chosen[0] in ranking)
    rival = max((_as_rival(other) for other in ranked_with if differs(other, chosen)), default=0.0)
    surest = 1 if run.has_browser else _SUREST_FROM_THE_BACKEND
    causes = [
        as_cause(incident, ranked, min(surest, _confidence(max(ranked.score, ENOUGH_FOR_A_CAUSE), rival)))
        for ranked in chosen
    ]
    alternatives = _alternatives(incident, ranked_with, chosen, chosen[0].score)
    if chosen[0].finding.kind == stale.STALE:
        summary = "The app works, and the test expects something that has changed."
        return Analysis(verdict="stale_test", summary=summary, chain=causes[0].chain, alternatives=alternatives)
    return Analysis(
        verdict="cause_found",
        summary="; and ".join(f"{cause.component} ({cause.layer}, {cause.type}) at {cause.where}" for cause in causes),
        causes=causes,
        alternatives=alternatives,
        chain=causes[0].chain,
        collect=what_to_collect(incident, chosen[0], settled=True),
    )


def _why_healthy(incident: Incident, ranking: list[Ranked]) -> str | None:
    """Only a test that passed, or a run that does all that a passing one does. Seeing no error is not enough."""
    run, healthy = incident.run, incident.healthy
    if run.passed:
        return "Every step of the journey passed."
    if run.failures or run.lacks_bodies or not (healthy and healthy.calls and run.has_browser):
        return None
    got_past_all = all(ranked.doubts or ranked.score < _SUSPICIOUS for ranked in ranking)
    if got_past_all and not incident.falls_short:
        return "The recording loads every page and makes every write that the healthy run does."
    return None


def _why_unexplained(run: Run) -> str:
    if run.failures:
        return "The test failed, and nothing in this evidence explains why."
    return "Nothing in this evidence explains a failure, which does not show that the app is healthy."


def _as_rival(ranked: Ranked) -> float:
    """Reasoning back from a failed step always finds something, so it takes little from what was observed."""
    return ranked.score * (0.5 if ranked.finding.failure else 1)


def _confidence(score: float, rival: float) -> float:
    return min(0.97, score) * score**2 / (score**2 + rival**2)


def _alternatives(incident: Incident, ranking: list[Ranked], chosen: list[Ranked], best: float) -> list[RankedCause]:
    shown: list[Ranked] = []
    for ranked in ranking:
        is_guess = ranked.finding.kind == stale.STALE or (ranked.finding.failure and best >= 1.5 * ranked.score)
        # A plain error is worth ruling out aloud however far off it is. A mere oddity is not.
        worth_saying = ranked.score >= 0.4 * best or (ranked.finding.strength >= _SOLID and ranked.score >= 0.02)
        if worth_saying and not is_guess and differs(ranked, [*chosen, *shown]):
            shown.append(ranked)
        if len(shown) == _MOST_ALTERNATIVES:
            break
    return [as_cause(incident, ranked, _confidence(ranked.score, max(best, ranked.score))) for ranked in shown]
