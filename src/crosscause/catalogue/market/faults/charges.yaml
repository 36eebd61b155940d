# Journeys that pass while the shopper is charged too much.
faults:
  - id: charge-retried-under-new-key
    mechanism: retried-write
    description: Checkout gives up on a charge too soon and sends it again under another key. Both go through.
    change: {service: checkout, summary: Requested by the product team (#1557)}
    edits:
      - file: market/services/checkout.py
        find: '    await ctx.post("payment", "/charges", payment)'
        replace: |2-
              for attempt, seconds in enumerate((0.3, 5)):
                  try:
                      return await ctx.post("payment", "/charges", payment | {"key": f"{order_id[:15]}{attempt}"}, seconds=seconds)
                  except Exception:
                      if attempt:
                          raise
    cause: {component: checkout, layer: backend, type: data}
    alternatives:
      - {component: checkout, layer: backend, type: latency}
      - {component: checkout, layer: backend, type: contract}
    evidence:
      - {kind: log, service: payment, contains: Captured 13490, anyone: true}
    journeys: [pay]

  - id: charged-again-on-shipping
    mechanism: job-repeats-a-write
    description: Fulfilment makes sure of the payment under a key of its own, and so charges every order again.
    change: {service: fulfilment, summary: Housekeeping (#1698)}
    edits:
      - file: market/services/fulfilment.py
        find: '    ctx.log.info(f"Shipped order'
        replace: |2-
              payment = {"order": order["id"], "customer": order["customer"], "cents": order["total_cents"]}
              await ctx.post("payment", "/charges", payment | {"key": label["number"]})
              ctx.log.info(f"Shipped order
    cause: {component: fulfilment, layer: backend, type: data}
    alternatives:
      - {component: fulfilment, layer: backend, type: contract}
    evidence:
      - {kind: log, service: payment, contains: Captured 13490 cents under key PX, anyone: true}
    journeys: [pay]

  - id: card-probe-kept
    mechanism: hold-never-released
    description: Risk tests each card with a charge of a dollar, and never gives it back.
    change: {service: risk, summary: Small improvements (#1725)}
    edits:
      - file: market/services/risk.py
        find: '    ctx.log.info(f"Order {'
        replace: |2-
              probe = {"order": ctx.body["order"], "customer": None, "cents": 100, "key": ctx.body["order"][::-1]}
              await replace(ctx, visitor="").post("payment", "/charges", probe)
              ctx.log.info(f"Order {
      - file: market/services/risk.py
        find: |+
          """

        replace: |
          """

          from dataclasses import replace
    cause: {component: risk, layer: backend, type: data}
    evidence:
      - {kind: log, service: payment, contains: Captured 100 cents, anyone: true}
    journeys: [pay]

changes:
  - service: checkout
    summary: Requested by the product team (#1557)
    edits:
      - file: market/services/checkout.py
        find: '    await ctx.post("payment", "/charges", payment)'
        replace: |2-
              for attempt, seconds in enumerate((0.3, 5)):
                  try:
                      return await ctx.post("payment", "/charges", payment | {"key": f"{order_id[:15]}0"}, seconds=seconds)
                  except Exception:
                      if attempt:
                          raise

  - service: fulfilment
    summary: Housekeeping (#1698)
    edits:
      - file: market/services/fulfilment.py
        find: '    ctx.log.info(f"Shipped order'
        replace: |2-
              async with ctx.ledger.session() as ledger:
                  if not await ledger.one("SELECT 1 FROM charges WHERE order_id = $1", order["id"]):
                      payment = {"order": order["id"], "customer": order["customer"], "cents": order["total_cents"]}
                      await ctx.post("payment", "/charges", payment | {"key": label["number"]})
              ctx.log.info(f"Shipped order

  - service: risk
    summary: Small improvements (#1725)
    edits:
      - file: market/services/risk.py
        find: '    ctx.log.info(f"Order {'
        replace: |2-
              probe = {"order": ctx.body["order"], "customer": None, "cents": 0, "key": ctx.body["order"][::-1]}
              await replace(ctx, visitor="").post("payment", "/charges", probe)
              ctx.log.info(f"Order {
      - file: market/services/risk.py
        find: |+
          """

        replace: |
          """

          from dataclasses import replace
