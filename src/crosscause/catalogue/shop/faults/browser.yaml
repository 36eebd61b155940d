# Faults of the user's own browser.
faults:
  - id: shop-storage-denied
    description: The browser denies web storage.
    browser: {restriction: storage_denied}
    alternatives:
      - {component: client, layer: browser, type: availability}
      - {component: client, layer: browser, type: auth}
    evidence:
      - {kind: console, contains: Access is denied}
    journeys: [browse, cart, account]

  - id: shop-storage-full
    description: The browser's storage is full.
    browser: {restriction: storage_full}
    alternatives:
      - {component: client, layer: browser, type: availability}
    evidence:
      - {kind: console, contains: exceeded the quota}
    journeys: [account, currency]

  - id: shop-content-blocker
    description: A content blocker refuses recommendations.
    browser: {restriction: url_blocked, path: /related}
    cause: {component: client, layer: browser, type: availability}
    alternatives:
      - {component: client, layer: browser, type: asset}
    evidence:
      - {kind: request, path: /api/products/*/related, failed: true}
    journeys: [browse]
    harmless_on: [cart, discount]

  - id: shop-banner-blocker
    description: A content blocker refuses the banner.
    browser: {restriction: url_blocked, path: /api/banner}
    cause: {component: client, layer: browser, type: availability}
    evidence:
      - {kind: request, path: /api/banner, failed: true}
    harmless_on: [browse, search, cart, checkout, discount, currency, review, account]
