name: euro
description: Look at the kettle in euros.
alert: The euro journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the kettle, goto: /product/kettle}
  - {title: The page has loaded, expect: "#price"}
  - {title: Choose euros, select: "#currency", value: EUR}
  - {title: The kettle costs €58.88, expect: "#price", text: "€58.88"}
