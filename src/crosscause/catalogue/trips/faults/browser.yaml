# Faults of the user's own browser.
faults:
  - id: trips-storage-denied
    description: The browser denies web storage.
    browser: {restriction: storage_denied}
    alternatives:
      - {component: client, layer: browser, type: availability}
      - {component: client, layer: browser, type: auth}
    evidence:
      - {kind: console, contains: Access is denied}
    journeys: [shortlist, dates]

  - id: trips-storage-full
    description: The browser's storage is full.
    browser: {restriction: storage_full}
    alternatives:
      - {component: client, layer: browser, type: availability}
    evidence:
      - {kind: console, contains: exceeded the quota}
    journeys: [shortlist, find]

  - id: trips-clock-ahead
    description: The user's clock is a day ahead, so the hold seems to be over.
    browser: {restriction: clock_skew}
    evidence:
      - {kind: console, contains: The hold ran until}
      - {kind: request, path: /booking/basket}
    journeys: [book]
    looks: {backend: never-confirmed}

  - id: trips-bundle-blocker
    description: A content blocker refuses Discover's bundle.
    browser: {restriction: url_blocked, path: /discover/static/bundle.js}
    cause: {component: client, layer: browser, type: asset}
    evidence:
      - {kind: request, path: /discover/static/bundle.js, failed: true}
    journeys: [dates, shortlist]
