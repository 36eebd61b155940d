# Receipts that do not come.
faults:
  - id: invitation-without-address
    mechanism: poison-message
    description: Reviews queues a mail without an address. Mailer tries it for ever, and receipts wait behind it.
    change: {service: reviews, summary: Small improvements (#1790)}
    edits:
      - file: market/services/reviews.py
        find: '@service.route("GET /ratings")'
        replace: |-
          @service.job(seconds=15)
          async def ask_for_reviews(ctx: Context) -> None:
              for customer in await ctx.replica.run("SELECT id, name FROM customers WHERE tier = 'member' LIMIT 1"):
                  await ctx.publish("mail", {"to": customer.get("email"), "template": "invitation"})


          @service.route("GET /ratings")
    cause: {component: reviews, layer: backend, type: data}
    alternatives:
      - {component: reviews, layer: backend, type: contract}
      - {component: reviews, layer: backend, type: availability}
    evidence:
      - {kind: request, path: /api/orders/*/receipt, contains: 'false'}
      - {kind: log, service: mailer, contains: Consumer mail failed, anyone: true}
    journeys: [checkout, member]

  - id: dormant-emails-erased
    mechanism: poison-from-rewritten-rows
    description: Accounts erases dormant customers' addresses and leaves them subscribed. Loyalty queues a mail to one, and mailer tries it for ever.
    change: {service: accounts, summary: Pay off some debt (#1465)}
    edits:
      - file: market/services/accounts.py
        find: '@service.route("POST /sessions")'
        replace: |-
          @service.migration
          async def forget_dormant_customers(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET name = NULL, email = NULL, digest = NULL WHERE last_seen < now() - interval '1 year'")


          @service.route("POST /sessions")
    cause: {component: accounts, layer: backend, type: data}
    alternatives:
      - {component: accounts, layer: backend, type: contract}
      - {component: accounts, layer: backend, type: availability}
    evidence:
      - {kind: request, path: /api/orders/*/receipt, contains: 'false'}
      - {kind: log, service: mailer, contains: Consumer mail failed, anyone: true}
      - {kind: log, service: accounts, contains: forget_dormant_customers, anyone: true}
    journeys: [checkout, member]

  - id: spot-cost-flaps
    mechanism: queue-flooded-by-flapping
    description: The importer follows the spot cost of beans, which swings. Each fall alerts 700 watchers, and receipts wait behind that mail.
    change: {service: importer, summary: Next step of the plan (#1812)}
    edits:
      - file: market/services/importer.py
        find: 'costs = {sku: cost_of(article) for'
        replace: 'costs = {sku: cost_of(article) + article["spot_cost"] - article["cost"] for'
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: latency}
      - {component: importer, layer: backend, type: availability}
    evidence:
      - {kind: metric, name: redis_queue_length, contains: mail}
      - {kind: log, service: promotions, contains: Told 700, anyone: true}
      - {kind: log, service: pricing, contains: List price of article 35726, anyone: true}
    journeys: [checkout, member]

  - id: relay-slow
    mechanism: partner-slow
    description: The mail relay takes seven seconds for each mail.
    flag: {name: relaySlow}
    cause: {component: mailer, layer: backend, type: latency}
    alternatives:
      - {component: mailer, layer: backend, type: availability}
    evidence:
      - {kind: request, path: /api/orders/*/receipt, contains: 'false'}
      - {kind: metric, name: redis_queue_length, contains: mail}
      - {kind: log, service: mailer, contains: Sent a, anyone: true}
    journeys: [checkout, member]

  - id: receipt-not-awaited
    mechanism: missing-wait
    description: The test gives the receipt a tenth of a second, and it comes after its usual second.
    wait: {step: The receipt is sent, timeout_ms: 100}
    verdict: test_fault
    evidence:
      - {kind: request, path: /api/orders/*/receipt, contains: 'true'}
    journeys: [checkout, member]

changes:
  - service: reviews
    summary: Small improvements (#1790)
    edits:
      - file: market/services/reviews.py
        find: '@service.route("GET /ratings")'
        replace: |-
          @service.job(seconds=15)
          async def ask_for_reviews(ctx: Context) -> None:
              for customer in await ctx.replica.run("SELECT id, name, email FROM customers WHERE tier = 'member' LIMIT 1"):
                  await ctx.publish("mail", {"to": customer.get("email"), "template": "invitation"})


          @service.route("GET /ratings")

  - service: accounts
    summary: Pay off some debt (#1465)
    edits:
      - file: market/services/accounts.py
        find: '@service.route("POST /sessions")'
        replace: |-
          @service.migration
          async def forget_dormant_customers(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET name = NULL, email = NULL, newsletter = false WHERE last_seen < now() - interval '1 year'")


          @service.route("POST /sessions")

  - service: importer
    summary: Next step of the plan (#1812)
    edits:
      - file: market/services/importer.py
        find: 'costs = {sku: cost_of(article) for'
        replace: 'costs = {sku: cost_of(article) + (article["spot_cost"] - article["cost"]) // 20 for'
