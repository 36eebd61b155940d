"""Stand-ins for other companies' systems, with their delays, quotas and everyday failures."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Collection
from typing import Any

from aiohttp import web

ARTICLES = {
    # Cost in euro cents, and weight in grams.
    "22831": (1380, 350),
    "31590": (2185, 650),
    "18264": (1840, 500),
    "26408": (2760, 400),
    "13975": (1104, 380),
    "35726": (1084, 250),
    "40117": (3680, 700),
    "57342": (5459, 600),
}
STEADY = ("40117", "57342")
"""The journeys expect these articles' prices. The others' wander."""
FOR_EVER = 600
MOST_CALLS, QUOTA_SECONDS = 14, 5

_RATES = {"EUR": 0.92, "GBP": 0.8}
_DELAYS = {
    "affiliates /offers": 0.5,
    "archive /exports": FOR_EVER,
    "bureau /identities": 1.5,
    "bureau /verdicts": FOR_EVER,
    "carrier /routes": 8,
    "processor /v1": 0.4,
    "supplier /confirmations": FOR_EVER,
    "warehouse /counts": 2.2,
}
_FAILING_SHARES = {"affiliates /campaigns": 0.25, "affiliates /rivals": 0.3, "warehouse /deliveries": 0.3}


class Partners:
    def __init__(self, seed: int, flags: Collection[str]) -> None:
        """`flags` may grow while it runs."""
        self._chance, self._flags = random.Random(f"partners {seed}"), flags
        self._calls: dict[str, deque[float]] = {name: deque(maxlen=MOST_CALLS) for name in ("carrier", "processor")}
        self._blocked_until: dict[str, float] = {}
        self._feeds = 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        partner, body = request.host, await request.json() if request.can_read_body else {}
        operation = f"{partner} /{request.path.split('/')[1]}"
        if self._over_quota(partner):
            return web.json_response({}, status=429)
        if self._chance.random() < _FAILING_SHARES.get(operation, 0):
            return web.json_response({}, status=self._chance.choice([500, 502, 503, 504]))
        await asyncio.sleep(self._mail_seconds(body) if partner == "relay" else _DELAYS.get(operation, 0.02))
        if body.get("service") == "freight":
            return web.json_response({}, status=409)
        return web.json_response(self._answer(operation, request))

    def _over_quota(self, partner: str) -> bool:
        """All of the shop's services share one account. A burst blocks it for a while."""
        now, calls = time.monotonic(), self._calls.get(partner)
        if calls is not None:
            calls.append(now)
            if len(calls) == MOST_CALLS and now - calls[0] < QUOTA_SECONDS:
                self._blocked_until[partner] = now + 3 * QUOTA_SECONDS
        return now < self._blocked_until.get(partner, 0)

    def _mail_seconds(self, mail: Any) -> float:
        return 7 if "relaySlow" in self._flags else 0.9 if mail["template"] == "receipt" else 0.15

    def _answer(self, operation: str, request: web.BaseRequest) -> Any:
        rates = {**_RATES, "JPY": round(self._chance.uniform(150, 152), 2)}
        match operation:
            case "supplier /feed":
                return self._feed(int(request.query.get("page", 0)))
            case "bank /v1":
                return rates
            case "bank /v2":
                return {code: 1 / rate for code, rate in rates.items()}
            case "carrier /labels":
                return {"number": f"PX{self._chance.randrange(10**8):08}"}
        return {"cents": 0, "text": "Free filter papers with every dripper"}

    def _feed(self, page: int) -> Any:
        self._feeds += page < 2
        in_dollars = "feedInDollars" in self._flags
        articles = []
        for sku, (cost, weight) in ARTICLES.items():
            steady = sku in STEADY
            cost = round(cost * (1 if steady else self._chance.choice([1] * 7 + [1.03])) / (0.92 if in_dollars else 1))
            units = 220 if steady else self._chance.choice([300] * 8 + [280, 640])
            articles.append(
                {
                    "sku": sku,
                    "cost": cost,
                    "net_cost": cost,
                    "invoice_cost": round(cost * 1.19),
                    "spot_cost": cost * 2 if sku == "35726" and self._feeds % 2 else cost,
                    "weight": weight,
                    "item_weight": weight,
                    "case_weight": weight * 2 + 150,
                    "units": units,
                    "inbound": 200,
                    "depots": [units, 0] if not steady else [0, units],
                }
            )
        shown = articles[(page - 1) * 6 : page * 6] if page else articles
        return {"currency": "USD" if in_dollars else "EUR", "articles": shown}
