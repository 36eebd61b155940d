# Changes that harm no journey. Several cause errors for others, or on the journey's own requests.
changes:
  - service: ads
    summary: Finish last week's ticket (#1634)
    edits:
      - file: market/services/ads.py
        find: campaign["text"]}
        replace: max(campaign["variants"], key=len)}

  - service: catalog
    summary: Adjust as discussed (#1529)
    edits:
      - file: market/services/catalog.py
        find: '@service.route("GET /products")'
        replace: |-
          @service.migration
          async def add_slugs(ctx: Context) -> None:
              await ctx.db.run("CREATE TABLE slugs AS SELECT id, lower(name) AS slug FROM products")
              await ctx.db.run("CREATE UNIQUE INDEX ON slugs (left(slug, 1))")


          @service.route("GET /products")

  - service: catalog
    summary: Follow up on the review (#1884)
    canary: missed
    edits:
      - file: market/services/catalog.py
        find: |2
              return presented(product)
        replace: |2
              return presented(product) | {"description": product["summary"].strip()}

  - service: checkout
    summary: Pay off some debt (#1731)
    edits:
      - file: market/services/checkout.py
        find: |2
              lines = await cart_contents(ctx)
        replace: |2
              lines = await cart_contents(ctx)
              if ctx.body["country"] == "DE":
                  ctx.body["postcode"].strip()

  - service: reviews
    summary: Merge the feature branch (#1460)
    edits:
      - file: market/services/reviews.py
        find: '@service.route("GET /reviews/{id}")'
        replace: |-
          @service.cron(seconds=9)
          async def count_votes(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  await tx.run("SELECT id FROM reviews WHERE id = 1 FOR UPDATE")
                  await tx.run("SELECT pg_sleep(12)")


          @service.route("GET /reviews/{id}")

  - service: search
    summary: Small improvements (#1275)
    edits:
      - file: market/services/search.py
        find: '@service.route("POST /queries")'
        replace: |-
          @service.job(seconds=10)
          async def learn_synonyms(ctx: Context) -> None:
              await ctx.db.run("SELECT text, count(*) FROM queries GROUP BY 1")


          @service.route("POST /queries")

  - service: currency
    summary: Minor update (#1358)
    edits:
      - file: market/services/currency.py
        find: 'DECIMALS = {"EUR": 2, "GBP": 2, "JPY": 0}'
        replace: 'DECIMALS = {"EUR": 2, "GBP": 2, "ISK": 0}'

  - service: mailer
    summary: Work from the backlog (#1549)
    edits:
      - file: market/services/mailer.py
        find: '    envelope = {'
        replace: |2-
              if (waiting := await ctx.cache.redis.llen("queue:mail")) > 1:
                  ctx.log.warning(f"{waiting} mails are waiting")
              envelope = {

  - service: mailer
    summary: Follow up on planning (#1272)
    edits:
      - file: market/services/mailer.py
        find: '"template": mail["template"]}'
        replace: '"template": mail["template"], "selector": "s2"}'

  - service: payment
    summary: Small improvements (#1467)
    edits:
      - file: market/services/payment.py
        find: '{"amount": charge["cents"],'
        replace: '{"descriptor": "SLOW POUR", "amount": charge["cents"],'

  - service: promotions
    summary: Adjust as discussed (#1372)
    edits:
      - file: market/services/promotions.py
        find: CODES = {"WELCOME10"
        replace: 'CODES = {"WINTER20": (20, "member-offers"), "WELCOME10"'

  - service: promotions
    summary: Small improvements (#1301)
    edits:
      - file: market/services/promotions.py
        find: ALERT_FROM_PERCENT = 25
        replace: ALERT_FROM_PERCENT = 22

  - service: loyalty
    summary: Sprint work (#1404)
    edits:
      - file: market/services/loyalty.py
        find: MEMBER_FROM_CENTS = 20_000
        replace: MEMBER_FROM_CENTS = 19_000  # A higher one would share in the failure of shipped-parcels-refunded.

  - service: risk
    summary: Next step of the plan (#1432)
    edits:
      - file: market/services/risk.py
        find: MOST_ACCOUNTS_AT_A_STREET = 3
        replace: MOST_ACCOUNTS_AT_A_STREET = 2

  - service: cart
    summary: Adjust as discussed (#1788)
    edits:
      - file: market/services/cart.py
        find: CART_SECONDS = 1800
        replace: CART_SECONDS = 600

  - service: postgres
    kind: config
    summary: Next step of the plan (#1212)
    edits:
      - file: market/deploy/postgresql.conf
        find: lock_timeout = 2s
        replace: lock_timeout = 1500ms

  - service: pricing
    summary: Requested by the product team (#1600)
    edits:
      - file: market/services/pricing.py
        find: CACHE_SECONDS = 3
        replace: CACHE_SECONDS = 2
