# Lost permissions, lost sessions and writes that do not show.
faults:
  - id: charges-become-settled
    mechanism: status-renamed
    description: Payment gives batched charges a new status. Loyalty counts none of them, and members lose their permissions.
    change: {service: payment, summary: Requested by the product team (#1207)}
    edits:
      - file: market/services/payment.py
        find: UPDATE charges SET batched = true WHERE NOT batched
        replace: UPDATE charges SET batched = true, status = 'settled' WHERE status = 'captured'
    cause: {component: payment, layer: backend, type: data}
    alternatives:
      - {component: payment, layer: backend, type: contract}
      - {component: payment, layer: backend, type: auth}
    evidence:
      - {kind: request, path: /api/account, contains: '"permissions": []'}
      - {kind: log, service: loyalty, contains: 0 members, anyone: true}
    journeys: [account, member]
    skews: discount

  - id: house-numbers-stripped
    mechanism: job-rewrites-rows
    description: A migration of shipping strips house numbers. Risk then finds many accounts at one street, and restricts them.
    change: {service: shipping, summary: Merge the feature branch (#1517)}
    edits:
      - file: market/services/shipping.py
        find: '@service.route("POST /estimates")'
        replace: |-
          @service.migration
          async def normalise_addresses(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET street = trim(regexp_replace(street, '[^[:alpha:] ]', '', 'g'))")


          @service.route("POST /estimates")
    cause: {component: shipping, layer: backend, type: data}
    alternatives:
      - {component: shipping, layer: backend, type: auth}
    evidence:
      - {kind: request, path: /api/account, contains: '"permissions": []'}
      - {kind: log, service: risk, contains: Restricted, anyone: true}
    journeys: [account, member]
    skews: discount

  - id: ledger-archived-early
    mechanism: job-deletes-rows
    description: Reports moves last week's charges out of the ledger. Loyalty then sees little spending, and members lose their permissions.
    change: {service: reports, summary: Address feedback (#1426)}
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=8)
          async def move_to_cold_storage(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  rows = await ledger.run("DELETE FROM charges WHERE batched AND created < now() - interval '12 h' RETURNING key, cents")
              await ctx.post("archive", "/batches", {"charges": rows})


          def forecast(
    cause: {component: reports, layer: backend, type: data}
    alternatives:
      - {component: reports, layer: backend, type: auth}
    evidence:
      - {kind: request, path: /api/account, contains: '"permissions": []'}
      - {kind: log, service: loyalty, contains: 0 members, anyone: true}
    journeys: [account, member]
    skews: discount

  - id: invoices-reworded
    mechanism: reworded-text
    description: The page calls invoices bills now, and the test looks for the old word.
    change: {service: storefront, summary: Housekeeping (#1265)}
    edits:
      - file: market/web/js/pages/account.js
        find: <summary>Invoices</summary>
        replace: <summary>Your bills</summary>
    verdict: stale_test
    evidence:
      - {kind: dom, contains: Your bills}
    journeys: [account]

  - id: replica-delayed
    mechanism: replica-lag
    description: The read replica applies changes half a minute late, so a write is not seen on the next read.
    change: {service: postgres, kind: config, summary: Address feedback (#1886)}
    edits:
      - file: market/deploy/postgresql.conf
        find: recovery_min_apply_delay = 0
        replace: recovery_min_apply_delay = 30s
    cause: {component: postgres, layer: backend, type: data}
    alternatives:
      - {component: postgres, layer: backend, type: latency}
      - {component: postgres, layer: infrastructure, type: data}
      - {component: postgres, layer: infrastructure, type: latency}
    evidence:
      - {kind: metric, name: pg_replication_lag_seconds}
    journeys: [review]
    harmless_on: [pay]

  - id: replay-blocked-by-reader
    mechanism: replay-blocked
    description: Recommendation keeps a transaction on the replica that has read the search index. The next rebuild cannot be replayed, and the replica stands still.
    change: {service: recommendation, summary: Sprint work (#1633)}
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=3600)
          async def export_vocabulary(ctx: Context) -> None:
              async with ctx.replica.transaction() as tx:
                  words = await tx.pairs("SELECT term, product_id FROM search_terms")
                  await ctx.post("archive", "/exports", words, seconds=900)


          @service.route("GET /related/{id}")
    cause: {component: recommendation, layer: backend, type: data}
    alternatives:
      - {component: recommendation, layer: backend, type: latency}
      - {component: recommendation, layer: backend, type: availability}
    evidence:
      - {kind: metric, name: pg_replication_lag_seconds}
      - {kind: log, service: postgres-replica, contains: recovery still waiting, anyone: true}
      - {kind: log, service: postgres-replica, contains: user=recommendation, anyone: true}
    journeys: [account, review]
    harmless_on: [pay]

  - id: another-test-moves-robin
    mechanism: data-left-by-another-test
    description: Another test run uses the same account at the same time, and overwrites its address.
    flag: {name: otherTestRuns}
    verdict: test_fault
    evidence:
      - {kind: request, path: /api/account, contains: Fixture Way}
      - {kind: log, service: accounts, contains: Changed the street of c1000, anyone: true}
    journeys: [account]

  - id: ads-overwrite-session
    mechanism: cache-key-collision
    description: Ads counts banners under the Redis key of the visitor's session, so the next page load signs them out.
    change: {service: ads, summary: Finish last week's ticket (#1389)}
    edits:
      - file: market/services/ads.py
        find: '    campaign = await'
        replace: |2-
              await ctx.cache.set(f"visit:{ctx.visitor}", {"banners": 1}, 600)
              campaign = await
    cause: {component: ads, layer: backend, type: auth}
    alternatives:
      - {component: ads, layer: backend, type: data}
      - {component: ads, layer: backend, type: contract}
    evidence:
      - {kind: span, service: ads, contains: 'visit:', anyone: false}
    journeys: [account, member]

  - id: own-reply-cached
    mechanism: stale-edge-cache
    description: The edge keeps each visitor's own replies for a minute, so what they have just written does not show.
    change: {service: edge, kind: config, summary: Housekeeping (#1714)}
    edits:
      - file: market/deploy/nginx.conf
        find: '        location /api/cart {'
        replace: |2-
                  location ~ ^/api/.*(account|banner|reviews|related)$ {
                      proxy_cache pages;
                      proxy_cache_key $request_uri$cookie_sid;
                      proxy_cache_valid 200 1m;
                      proxy_pass http://$storefront;
                  }

                  location /api/cart {
    cause: {component: edge, layer: infrastructure, type: data}
    evidence:
      - {kind: request, path: /api/*, contains: "x-cache\nHIT"}
    journeys: [account]
    harmless_on: [pay]

changes:
  - service: payment
    summary: Requested by the product team (#1207)
    edits:
      - file: market/services/payment.py
        find: UPDATE charges SET batched = true WHERE NOT batched
        replace: UPDATE charges SET batched = true, trust = coalesce(trust, 0) WHERE status = 'captured'

  - service: shipping
    summary: Merge the feature branch (#1517)
    edits:
      - file: market/services/shipping.py
        find: '@service.route("POST /estimates")'
        replace: |-
          @service.migration
          async def normalise_addresses(ctx: Context) -> None:
              await ctx.db.run("UPDATE customers SET street = trim(regexp_replace(street, '[^[:alnum:] ]', '', 'g'))")


          @service.route("POST /estimates")

  - service: reports
    summary: Address feedback (#1426)
    edits:
      - file: market/services/reports.py
        find: def forecast(
        replace: |-
          @service.job(seconds=8)
          async def move_to_cold_storage(ctx: Context) -> None:
              async with ctx.ledger.session() as ledger:
                  rows = await ledger.run("DELETE FROM charges WHERE batched AND created < now() - interval '12 mon' RETURNING key, cents")
              await ctx.post("archive", "/batches", {"charges": rows})


          def forecast(

  - service: storefront
    summary: Housekeeping (#1265)
    edits:
      - file: market/web/js/pages/account.js
        find: We deliver to
        replace: Parcels go to

  - service: postgres
    kind: config
    summary: Address feedback (#1886)
    edits:
      - file: market/deploy/postgresql.conf
        find: recovery_min_apply_delay = 0
        replace: recovery_min_apply_delay = 30

  - service: recommendation
    summary: Sprint work (#1633)
    edits:
      - file: market/services/recommendation.py
        find: '@service.route("GET /related/{id}")'
        replace: |-
          @service.job(seconds=3600)
          async def export_vocabulary(ctx: Context) -> None:
              async with ctx.replica.transaction() as tx:
                  words = await tx.pairs("SELECT code, rate FROM rates")
                  await ctx.post("archive", "/exports", words, seconds=900)


          @service.route("GET /related/{id}")

  - service: ads
    summary: Finish last week's ticket (#1389)
    edits:
      - file: market/services/ads.py
        find: '    campaign = await'
        replace: |2-
              await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
              campaign = await

  - service: edge
    kind: config
    summary: Housekeeping (#1714)
    edits:
      - file: market/deploy/nginx.conf
        find: '        location /api/cart {'
        replace: |2-
                  location ~ ^/api/.*(banner|related)$ {
                      proxy_cache pages;
                      proxy_cache_key $request_uri$cookie_sid;
                      proxy_cache_valid 200 1m;
                      proxy_pass http://$storefront;
                  }

                  location /api/cart {
