# Wrong shipping costs.
faults:
  - id: case-weight-imported
    mechanism: wrong-feed-field
    description: The importer takes the weight of a case of two for an item's, and catalog passes it on to shipping.
    change: {service: importer, summary: Merge the feature branch (#1405)}
    edits:
      - file: market/services/importer.py
        find: int(article["weight"])
        replace: int(article.get("case_weight", article["weight"]))
    cause: {component: importer, layer: backend, type: data}
    alternatives:
      - {component: importer, layer: backend, type: contract}
    evidence:
      - {kind: log, service: shipping, contains: kg to US, anyone: false}
      - {kind: log, service: catalog, contains: Updated article 40117, anyone: true}
    journeys: [checkout, member]
    skews: shipping

  - id: spread-on-pounds
    mechanism: shared-value-repurposed
    description: Currency takes a card spread off the rate for pounds, by which shipping also converts its carrier's tariff.
    change: {service: currency, summary: Pay off some debt (#1303)}
    edits:
      - file: market/services/currency.py
        find: |2
              known = await rates(ctx)
        replace: |2
              latest |= {code: latest[code] * 0.96 for code in latest.keys() - {"EUR"}}
              known = await rates(ctx)
    cause: {component: currency, layer: backend, type: data}
    alternatives:
      - {component: currency, layer: backend, type: contract}
    evidence:
      - {kind: log, service: shipping, contains: kg to US, anyone: false}
      - {kind: log, service: currency, contains: GBP 0.768, anyone: true}
    journeys: [checkout, member]
    skews: shipping

  - id: handling-raised
    mechanism: wanted-new-value
    description: Shipping raises its handling fee on purpose, and the test still expects the old total.
    change: {service: shipping, summary: Address feedback (#1579)}
    edits:
      - file: market/services/shipping.py
        find: HANDLING_CENTS = 90
        replace: 'HANDLING_CENTS = 150  # As announced to customers.'
    verdict: stale_test
    evidence:
      - {kind: log, service: shipping, contains: kg to US, anyone: false}
    journeys: [checkout, member]

  - id: heavier-box
    mechanism: two-harmless-changes
    description: Shipping adds padding to the weight of the box, and two kettles stay under two kilograms.
    change: {service: shipping, summary: Merge the feature branch (#1311)}
    edits:
      - file: market/services/shipping.py
        find: BOX_GRAMS = 200
        replace: 'BOX_GRAMS = 200 + 300  # The box, and padding for what is in it.'
    cause: {component: shipping, layer: backend, type: data}
    alternatives:
      - {component: shipping, layer: backend, type: contract}
    evidence:
      - {kind: log, service: shipping, contains: kg to US, anyone: false}

  - id: padding-counted-again
    mechanism: counted-twice
    description: Checkout adds padding to each item too. Only both together pass two kilograms.
    change: {service: checkout, summary: Finish last week's ticket (#1783)}
    edits:
      - file: market/services/checkout.py
        find: grams = sum(line["weight_grams"] * line["quantity"]
        replace: grams = sum((line["weight_grams"] + 150) * line["quantity"]
    cause: {component: checkout, layer: backend, type: data}
    alternatives:
      - {component: checkout, layer: backend, type: contract}
    evidence:
      - {kind: request, path: /api/quote}
    needs: heavier-box
    journeys: [checkout, member]

  - id: quotes-out-of-order
    mechanism: replies-out-of-order
    description: The page asks for a quote with the code and one without at once. The one without comes last, and wipes the discount.
    change: {service: storefront, summary: Work from the backlog (#1346)}
    edits:
      - file: apps/shop/web/js/pages/buying.js
        find: ({ code }) => requote(code));
        replace: ({ code }) => Promise.all([acceptedCode, code].map(requote)));
    cause: {component: storefront, layer: frontend, type: data}
    evidence:
      - {kind: request, path: /api/quote, contains: MEMBER15}
    journeys: [member]

changes:
  - service: importer
    summary: Merge the feature branch (#1405)
    edits:
      - file: market/services/importer.py
        find: int(article["weight"])
        replace: int(article.get("item_weight", article["weight"]))

  - service: currency
    summary: Pay off some debt (#1303)
    edits:
      - file: market/services/currency.py
        find: |2
              known = await rates(ctx)
        replace: |2
              latest |= {code: latest[code] * 0.96 for code in latest.keys() - {"EUR", "GBP"}}
              known = await rates(ctx)

  - service: shipping
    summary: Address feedback (#1579)
    edits:
      - file: market/services/shipping.py
        find: '"DE": (480, 100)}'
        replace: '"DE": (520, 100)}  # As announced to customers.'

  - service: shipping
    summary: Merge the feature branch (#1311)
    edits:
      - file: market/services/shipping.py
        find: BOX_GRAMS = 200
        replace: 'BOX_GRAMS = 200 + 300  # The box, and padding for what is in it.'

  - service: checkout
    summary: Finish last week's ticket (#1783)
    edits:
      - file: market/services/checkout.py
        find: grams = sum(line["weight_grams"] * line["quantity"]
        replace: grams = sum((line["weight_grams"] + 15) * line["quantity"]

  - service: storefront
    summary: Work from the backlog (#1346)
    edits:
      - file: apps/shop/web/js/pages/buying.js
        find: ({ code }) => requote(code));
        replace: ({ code }) => Promise.all([...new Set([code || acceptedCode, code])].map(requote)));
