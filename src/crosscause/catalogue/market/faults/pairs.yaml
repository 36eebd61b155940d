# Two changes that are far apart. Each is harmless alone.
faults:
  - id: shipped-orders-paid-again
    mechanism: two-harmless-changes
    description: Payment keeps setting every charged order back to `paid`. Five at a time, fulfilment ships them again within the carrier's quota.
    change: {service: payment, summary: Address feedback (#1497)}
    edits:
      - file: market/services/payment.py
        find: '@service.route("POST /charges")'
        replace: |-
          @service.job(seconds=2)
          async def reconcile(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  charged = await ledger.pairs("SELECT order_id, cents FROM charges WHERE status = 'captured'")
              await ctx.db.run("UPDATE orders SET status = 'paid' WHERE id = any($1) AND status <> 'paid'", list(charged))


          @service.route("POST /charges")
    cause: {component: payment, layer: backend, type: data}
    alternatives:
      - {component: payment, layer: backend, type: contract}
      - {component: payment, layer: backend, type: availability}
      - {component: payment, layer: backend, type: rate_limit}
      - {component: payment, layer: backend, type: latency}
    evidence:
      - {kind: span, service: payment, contains: 'UPDATE orders SET status', anyone: true}

  - id: larger-picking-rounds
    mechanism: backlog-meets-larger-batch
    description: Fulfilment ships up to 200 orders in a round. With payment's backlog it spends the carrier's quota, and waits for it while it holds the stock rows.
    change: {service: fulfilment, summary: Follow up on the review (#1276)}
    edits:
      - file: market/services/fulfilment.py
        find: 'status = ''paid'' LIMIT 5'
        replace: 'status = ''paid'' LIMIT 200'
    cause: {component: fulfilment, layer: backend, type: rate_limit}
    alternatives:
      - {component: fulfilment, layer: backend, type: availability}
      - {component: fulfilment, layer: backend, type: latency}
    evidence:
      - {kind: log, service: postgres, contains: 'in relation "stock"', anyone: true}
      - {kind: log, service: shipping, contains: 'HTTP 429', anyone: true}
      - {kind: log, service: fulfilment, contains: 'Shipped order', anyone: true}
    needs: shipped-orders-paid-again
    journeys: [checkout, member]

  - id: charges-locked-for-audit
    mechanism: two-harmless-changes
    description: Currency keeps old charges locked during a long upload. Risk's job gives up on them after two seconds, and nobody else minds.
    change: {service: currency, summary: Sprint work (#1651)}
    edits:
      - file: market/services/currency.py
        find: '@service.route("GET /rates")'
        replace: |-
          @service.job(seconds=3600)
          async def send_audit_file(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  await ledger.run("BEGIN")
                  charges = await ledger.pairs("SELECT key, cents FROM charges WHERE batched FOR SHARE")
                  await ctx.post("archive", "/exports", {"charges": charges, "rates": await rates(ctx)}, seconds=900)


          @service.route("GET /rates")
    cause: {component: currency, layer: backend, type: availability}
    alternatives:
      - {component: currency, layer: backend, type: latency}
    evidence:
      - {kind: log, service: risk, contains: 'lock timeout', anyone: true}
      - {kind: log, service: currency, contains: 'send_audit_file has been running', anyone: true}

  - id: ledger-waits-for-locks
    mechanism: timeout-was-the-guard
    description: Loyalty lets the ledger's sessions wait ten minutes for a lock. Runs of risk's job then pile up behind currency's lock, each with a connection, until payment can get none.
    change: {service: loyalty, summary: Finish last week's ticket (#1247)}
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          @service.migration
          async def set_ledger_timeouts(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  await ledger.run("ALTER DATABASE ledger SET lock_timeout = '10min'")


          @service.job(seconds=11)
    cause: {component: loyalty, layer: backend, type: availability}
    alternatives:
      - {component: loyalty, layer: backend, type: latency}
    evidence:
      - {kind: log, service: payment, contains: 'too many connections', anyone: true}
      - {kind: log, service: risk, contains: 'score_big_spenders has been running', anyone: true}
      - {kind: log, service: loyalty, contains: 'set_ledger_timeouts', anyone: true}
    needs: charges-locked-for-audit
    journeys: [checkout, member]

  - id: sales-without-restricted
    mechanism: two-harmless-changes
    description: Reports leaves restricted accounts out of the sales, and there are none.
    change: {service: reports, summary: Follow up on the review (#1885)}
    edits:
      - file: market/services/reports.py
        find: 'GROUP BY sku"""'
        replace: |-
          AND NOT EXISTS (SELECT FROM customers AS c WHERE c.id = customer AND c.restricted)
          GROUP BY sku"""
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: contract}
    evidence:
      - {kind: log, service: promotions, contains: 'Markdown on article 40117: 20%', anyone: true}
      - {kind: log, service: reports, contains: 'Weekly sales stand at', anyone: true}

  - id: idle-accounts-restricted
    mechanism: flag-gains-second-meaning
    description: Risk restricts accounts that have been idle for a month. Reports now takes their orders for fraud, so sales collapse and stock is marked down.
    change: {service: risk, summary: Sprint work (#1602)}
    edits:
      - file: market/services/risk.py
        find: '@service.cron(seconds=3)'
        replace: |-
          @service.job(seconds=5)
          async def guard_idle_accounts(ctx: Context) -> None:
              statement = "UPDATE customers SET restricted = true WHERE NOT restricted AND last_seen < now() - $1::text::interval"
              if rows := await ctx.db.run(f"{statement} RETURNING id", "30 days"):
                  ctx.log.info(f"Restricted {len(rows)} idle accounts")


          @service.cron(seconds=3)
    cause: {component: risk, layer: backend, type: data}
    alternatives:
      - {component: risk, layer: backend, type: contract}
    evidence:
      - {kind: log, service: risk, contains: 'idle accounts', anyone: true}
    needs: sales-without-restricted
    journeys: [browse, cart, euro, checkout]

  - id: summaries-kept
    mechanism: two-harmless-changes
    description: Reports keeps a history of all teams' summaries in Redis, and they are a few bytes each.
    change: {service: reports, summary: Finish last week's ticket (#1371)}
    edits:
      - file: market/services/reports.py
        find: 'def forecast('
        replace: |-
          @service.job(seconds=1.2)
          async def keep_history(ctx: Context) -> None:
              number = await ctx.cache.count("history", 604_800)
              await ctx.cache.set(f"history:{number}", await ctx.cache.get_all("summary:*"), 172_800)


          def forecast(
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: availability}
    evidence:
      - {kind: span, service: cart, contains: 'db.hit=False', anyone: false}
      - {kind: metric, name: redis_evicted_keys_total}
      - {kind: span, service: reports, contains: 'history:', anyone: true}

  - id: vectors-among-summaries
    mechanism: large-value-meets-copier
    description: Search shares half a megabyte of vectors under one summary key. Reports copies it every second, and Redis evicts the carts.
    change: {service: search, summary: Work from the backlog (#1234)}
    edits:
      - file: market/services/search.py
        find: '@service.route("POST /queries")'
        replace: |-
          @service.job(seconds=2)
          async def share_vectors(ctx: Context) -> None:
              terms = await ctx.db.pairs("SELECT DISTINCT term, true FROM search_terms")
              await ctx.cache.set("summary:vectors", {term: [0.0] * 1536 for term in terms}, 604_800)


          @service.route("POST /queries")
    cause: {component: search, layer: backend, type: data}
    alternatives:
      - {component: search, layer: backend, type: availability}
      - {component: search, layer: backend, type: contract}
    evidence:
      - {kind: span, service: search, contains: 'summary:vectors', anyone: true}
    needs: summaries-kept
    journeys: [cart, checkout]

  - id: win-back-in-bulk
    mechanism: two-harmless-changes
    description: Loyalty writes to up to 150 past customers at a time, and there are only a dozen.
    change: {service: loyalty, summary: Merge the feature branch (#1270)}
    edits:
      - file: market/services/loyalty.py
        find: 'ORDER BY random() LIMIT 1"'
        replace: 'ORDER BY random() LIMIT 150"'
    cause: {component: loyalty, layer: backend, type: latency}
    alternatives:
      - {component: loyalty, layer: backend, type: availability}
      - {component: loyalty, layer: backend, type: data}
      - {component: loyalty, layer: backend, type: rate_limit}
    evidence:
      - {kind: metric, name: redis_queue_length, contains: mail}
      - {kind: log, service: loyalty, contains: 'to come back', anyone: true}

  - id: watchers-become-customers
    mechanism: audience-meets-lifted-cap
    description: Promotions enters its 700 watchers as customers who were last seen in 1970. Loyalty now asks them back in bulk, and receipts wait behind that mail.
    change: {service: promotions, summary: Work from the backlog (#1550)}
    edits:
      - file: market/services/promotions.py
        find: '@service.route("POST /discounts")'
        replace: |-
          @service.job(seconds=2)
          async def enrol_watchers(ctx: Context) -> None:
              await ctx.db.run("""INSERT INTO customers (id, email, last_seen)
                  SELECT 'c' || 2000 + row_number() OVER (ORDER BY email), email, timestamptz 'epoch' FROM watchers
                  ON CONFLICT (id) DO UPDATE SET email = excluded.email, newsletter = true WHERE customers.email IS NULL""")


          @service.route("POST /discounts")
    cause: {component: promotions, layer: backend, type: data}
    alternatives:
      - {component: promotions, layer: backend, type: latency}
      - {component: promotions, layer: backend, type: availability}
      - {component: promotions, layer: backend, type: contract}
    evidence:
      - {kind: span, service: promotions, contains: 'INSERT INTO customers', anyone: true}
    needs: win-back-in-bulk
    journeys: [checkout, member]

  - id: surcharge-on-heavy-goods
    mechanism: two-harmless-changes
    description: Pricing adds freight to the cost of articles above 800 grams, and none is that heavy.
    change: {service: pricing, summary: Requested by the product team (#1539)}
    edits:
      - file: market/services/pricing.py
        find: 'SELECT id, sku, category, list_cents FROM'
        replace: 'SELECT id, sku, category, weight_grams, list_cents FROM'
      - file: market/services/pricing.py
        find: '            margin = MARGINS'
        replace: |2-
                      cost += 250 * (row["weight_grams"] > 800)
                      margin = MARGINS
    cause: {component: pricing, layer: backend, type: data}
    alternatives:
      - {component: pricing, layer: backend, type: contract}
    evidence:
      - {kind: log, service: pricing, contains: 'List price of article 40117', anyone: true}

  - id: weights-include-cartons
    mechanism: value-crosses-distant-rule
    description: The importer adds the carton to each weight, which catalog stores. That takes the kettle over pricing's new limit for freight.
    change: {service: importer, summary: Work from the backlog (#1259)}
    edits:
      - file: market/services/importer.py
        find: 'weights = {sku: weight_of(article) for'
        replace: 'weights = {sku: weight_of(article) + 150 for'
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: catalog, contains: 'Updated article 40117', anyone: true}
    needs: surcharge-on-heavy-goods
    journeys: [browse, cart, euro]

  - id: audience-read-on-replica
    mechanism: two-harmless-changes
    description: Ads keeps a transaction on the replica that has read the watchers. Changes to rows are replayed in spite of it.
    change: {service: ads, summary: Follow up on the review (#1395)}
    edits:
      - file: market/services/ads.py
        find: '@service.route("GET /banner")'
        replace: |-
          @service.job(seconds=3600)
          async def upload_audience(ctx: Context) -> None:
              async with ctx.replica.transaction() as tx:
                  audience = await tx.pairs("SELECT email, product_id FROM watchers")
                  await ctx.post("archive", "/exports", audience, seconds=900)


          @service.route("GET /banner")
    cause: {component: ads, layer: backend, type: data}
    alternatives:
      - {component: ads, layer: backend, type: latency}
      - {component: ads, layer: backend, type: availability}
    evidence:
      - {kind: metric, name: pg_replication_lag_seconds}
      - {kind: log, service: postgres-replica, contains: 'recovery still waiting', anyone: true}
      - {kind: log, service: postgres-replica, contains: 'user=ads', anyone: true}

  - id: watchers-rewritten-whole
    mechanism: exclusive-lock-meets-reader
    description: Promotions empties the watchers with TRUNCATE to rewrite them. The replica cannot replay that while ads reads the table, and stands still.
    change: {service: promotions, summary: Merge the feature branch (#1273)}
    edits:
      - file: market/services/promotions.py
        find: '@service.route("POST /discounts")'
        replace: |-
          @service.job(seconds=2)
          async def drop_repeats(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  rows = await tx.pairs("SELECT lower(email), product_id FROM watchers")
                  await tx.run("TRUNCATE watchers")
                  await tx.run("INSERT INTO watchers SELECT unnest($1::text[]), unnest($2::text[])", list(rows.values()), list(rows))


          @service.route("POST /discounts")
    cause: {component: promotions, layer: backend, type: data}
    alternatives:
      - {component: promotions, layer: backend, type: latency}
      - {component: promotions, layer: backend, type: availability}
    evidence:
      - {kind: span, service: promotions, contains: 'TRUNCATE watchers', anyone: true}
    needs: audience-read-on-replica
    journeys: [account, review]

changes:
  - service: fulfilment
    summary: Follow up on the review (#1276)
    edits:
      - file: market/services/fulfilment.py
        find: 'status = ''paid'' LIMIT 5'
        replace: 'status = ''paid'' LIMIT 6'

  - service: payment
    summary: Address feedback (#1497)
    edits:
      - file: market/services/payment.py
        find: '@service.route("POST /charges")'
        replace: |-
          @service.job(seconds=20)
          async def reconcile(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  charged = await ledger.pairs("SELECT order_id, cents FROM charges WHERE status = 'captured'")
              await ctx.db.run("UPDATE orders SET status = 'paid' WHERE id = any($1) AND status = 'pending'", list(charged))


          @service.route("POST /charges")

  - service: currency
    summary: Sprint work (#1651)
    edits:
      - file: market/services/currency.py
        find: '@service.route("GET /rates")'
        replace: |-
          @service.job(seconds=3600)
          async def send_audit_file(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  await ledger.run("BEGIN")
                  charges = await ledger.pairs("SELECT key, cents FROM charges WHERE batched")
                  await ctx.post("archive", "/exports", {"charges": charges, "rates": await rates(ctx)}, seconds=900)


          @service.route("GET /rates")

  - service: loyalty
    summary: Finish last week's ticket (#1247)
    edits:
      - file: market/services/loyalty.py
        find: '@service.job(seconds=11)'
        replace: |-
          @service.migration
          async def set_ledger_timeouts(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  await ledger.run("ALTER DATABASE ledger SET statement_timeout = '10min'")


          @service.job(seconds=11)

  - service: reports
    summary: Follow up on the review (#1885)
    edits:
      - file: market/services/reports.py
        find: 'GROUP BY sku"""'
        replace: |-
          AND NOT EXISTS (SELECT FROM customers AS c WHERE c.id = customer AND c.email LIKE '%.invalid')
          GROUP BY sku"""

  - service: risk
    summary: Sprint work (#1602)
    edits:
      - file: market/services/risk.py
        find: '@service.cron(seconds=3)'
        replace: |-
          @service.job(seconds=20)
          async def guard_idle_accounts(ctx: Context) -> None:
              statement = "UPDATE customers SET restricted = true WHERE NOT restricted AND last_seen < now() - $1::text::interval"
              if rows := await ctx.db.run(f"{statement} RETURNING id", "500 days"):
                  ctx.log.info(f"Restricted {len(rows)} idle accounts")


          @service.cron(seconds=3)

  - service: reports
    summary: Finish last week's ticket (#1371)
    edits:
      - file: market/services/reports.py
        find: 'def forecast('
        replace: |-
          @service.job(seconds=20)
          async def keep_history(ctx: Context) -> None:
              number = await ctx.cache.count("history", 604_800)
              await ctx.cache.set(f"history:{number}", await ctx.cache.get_all("summary:*"), 172_800)


          def forecast(

  - service: search
    summary: Work from the backlog (#1234)
    edits:
      - file: market/services/search.py
        find: '@service.route("POST /queries")'
        replace: |-
          @service.job(seconds=20)
          async def share_vectors(ctx: Context) -> None:
              terms = await ctx.db.pairs("SELECT DISTINCT term, true FROM search_terms")
              await ctx.cache.set("summary:vectors", {term: [0.0] * 4 for term in terms}, 604_800)


          @service.route("POST /queries")

  - service: loyalty
    summary: Merge the feature branch (#1270)
    edits:
      - file: market/services/loyalty.py
        find: 'ORDER BY random() LIMIT 1"'
        replace: 'ORDER BY random() LIMIT 2"'

  - service: promotions
    summary: Work from the backlog (#1550)
    edits:
      - file: market/services/promotions.py
        find: '@service.route("POST /discounts")'
        replace: |-
          @service.job(seconds=30)
          async def enrol_watchers(ctx: Context) -> None:
              await ctx.db.run("""INSERT INTO customers (id, email, last_seen)
                  SELECT 'c' || 2000 + row_number() OVER (ORDER BY email), email, NULL::timestamptz FROM watchers
                  ON CONFLICT (id) DO UPDATE SET email = excluded.email, newsletter = true WHERE customers.email IS NULL""")


          @service.route("POST /discounts")

  - service: pricing
    summary: Requested by the product team (#1539)
    edits:
      - file: market/services/pricing.py
        find: 'SELECT id, sku, category, list_cents FROM'
        replace: 'SELECT id, sku, category, weight_grams, list_cents FROM'
      - file: market/services/pricing.py
        find: '            margin = MARGINS'
        replace: |2-
                      cost += 250 * (row["weight_grams"] > 8000)
                      margin = MARGINS

  - service: importer
    summary: Work from the backlog (#1259)
    edits:
      - file: market/services/importer.py
        find: 'weights = {sku: weight_of(article) for'
        replace: 'weights = {sku: weight_of(article) + 10 for'

  - service: ads
    summary: Follow up on the review (#1395)
    edits:
      - file: market/services/ads.py
        find: '@service.route("GET /banner")'
        replace: |-
          @service.job(seconds=3600)
          async def upload_audience(ctx: Context) -> None:
              async with ctx.replica.transaction() as tx:
                  audience = await tx.pairs("SELECT email, product_id FROM watchers")
                  await ctx.post("archive", "/exports", audience, seconds=900)


          @service.route("GET /banner")

  - service: promotions
    summary: Merge the feature branch (#1273)
    edits:
      - file: market/services/promotions.py
        find: '@service.route("POST /discounts")'
        replace: |-
          @service.job(seconds=30)
          async def drop_repeats(ctx: Context) -> None:
              async with ctx.db.transaction() as tx:
                  rows = await tx.pairs("SELECT lower(email), product_id FROM watchers")
                  await tx.run("DELETE FROM watchers")
                  await tx.run("INSERT INTO watchers SELECT unnest($1::text[]), unnest($2::text[])", list(rows.values()), list(rows))


          @service.route("POST /discounts")
