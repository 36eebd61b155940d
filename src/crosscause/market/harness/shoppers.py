"""The other visitors, who come all the time and send what a browser would."""

import asyncio
import itertools
import random
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import aiohttp

SECONDS_APART = 3.6
TRACED_SHARE = 0.2
USER_AGENT = "Mozilla/5.0 (X11; Linux x86_64)"

_GOODS = ("dripper", "press", "moka", "scale", "mug", "beans", "grinder", "kettle")


class Shopper:
    def __init__(self, session: aiohttp.ClientSession, chance: random.Random) -> None:
        self._session, self._chance = session, chance
        address = f"{chance.choice(['192.0.2', '198.51.100', '203.0.113'])}.{chance.randrange(1, 255)}"
        self._headers = {"Cookie": f"sid={chance.getrandbits(64):016x}", "X-Forwarded-For": address}
        self._product = chance.choice(_GOODS)

    async def browse(self) -> None:
        await self._send("GET", "/static/js/pages/products.js")
        abroad = self._product not in ("kettle", "grinder") and self._chance.random() < 0.4
        currency = self._chance.choice(["EUR", "GBP", "JPY"]) if abroad else "USD"
        await self._send("GET", f"/api/products/{self._product}?currency={currency}")

    async def look_around(self) -> None:
        await self._send("GET", "/api/banner")
        await self._send("GET", f"/api/products?q={self._chance.choice(['steel', 'coffee', 'glazed'])}&currency=USD")
        await self.browse()
        review = {"author": "Guest", "text": "Arrived quickly.", "stars": 4}
        await self._send("POST", f"/api/products/{self._chance.choice(_GOODS[:5])}/reviews", review)

    async def fill_cart(self, product: str | None = None, quantity: int = 1) -> None:
        await self._send("POST", "/api/cart/items", {"productId": product or self._product, "quantity": quantity})

    async def buy(self) -> None:
        await self.browse()
        await self.fill_cart()
        address = {"country": self._chance.choice(["US", "US", "CA", "GB", "DE"])}
        order = await self._send("POST", "/api/orders", {"email": "guest@example.com", "address": address, "code": ""})
        await self._send("GET", f"/api/orders/{order['orderId']}")

    async def sign_in(self, name: str | None = None) -> None:
        email = f"{name or f'shopper{self._chance.randint(1, 17)}'}@example.com"
        session = await self._send("POST", "/api/session", {"email": email, "password": "pour-over"})
        self._headers["Authorization"] = f"Bearer {session['token']}"
        await self._send("GET", "/api/account")

    async def come_back(self) -> None:
        await self.browse()
        await self.sign_in()
        await self.fill_cart()
        await self._send("GET", "/api/cart?currency=USD")

    async def run_another_test(self) -> None:
        """A second job of the test pipeline, on the same account as the journeys."""
        del self._headers["X-Forwarded-For"]
        await self.sign_in("robin")
        while True:
            await self._send("POST", "/api/address", {"street": "1 Fixture Way"})

    async def _send(self, method: str, path: str, body: Any = None) -> Any:
        chance = self._chance
        await asyncio.sleep(chance.uniform(0.3, 0.9))
        parent = (
            f"00-{chance.getrandbits(128):032x}-{chance.getrandbits(64):016x}-0{int(chance.random() < TRACED_SHARE)}"
        )
        async with self._session.request(
            method, path, json=body, headers=self._headers | {"traceparent": parent}
        ) as reply:
            reply.raise_for_status()
            return await (reply.json() if reply.content_type == "application/json" else reply.read())


async def keep_coming(base_url: str, seed: int, flags: Collection[str]) -> None:
    """Runs until it is cancelled. `flags` may grow meanwhile."""

    def shopper() -> Shopper:
        return Shopper(session, random.Random(f"shopper {seed} {next(numbers)}"))

    async def visit(script: Any) -> None:
        with suppress(aiohttp.ClientError, TimeoutError, LookupError):  # A visitor who meets an error leaves.
            await script

    numbers, other_test = itertools.count(), None
    headers, cookies = {"User-Agent": USER_AGENT}, aiohttp.DummyCookieJar()
    connector = aiohttp.TCPConnector(force_close=True)
    async with (
        aiohttp.ClientSession(base_url, headers=headers, cookie_jar=cookies, connector=connector) as session,
        asyncio.TaskGroup() as visits,
    ):
        for _ in range(4):
            visits.create_task(visit(shopper().fill_cart("kettle", 5)))
        for script in itertools.cycle([Shopper.buy, Shopper.look_around, Shopper.buy, Shopper.come_back, Shopper.buy]):
            visits.create_task(visit(script(shopper())))
            if "otherTestRuns" in flags and not (other_test and not other_test.done()):
                other_test = visits.create_task(visit(shopper().run_another_test()))
            await asyncio.sleep(SECONDS_APART)
