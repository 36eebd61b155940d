name: search
description: Search for the kettle.
alert: The search journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the shop, goto: /}
  - {title: The products are shown, expect: "#products .card"}
  - {title: Type a word, fill: "#search input", value: pour}
  - {title: Search, press: "#search input", value: Enter}
  - {title: The kettle is among the results, expect: "#results a[href='/product/kettle']"}
