name: browse
description: Look at the kettle.
alert: The browse journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the shop, goto: /}
  - {title: Open the kettle, click: "a[href='/product/kettle']"}
  - {title: The page has loaded, expect: "#price"}
  - {title: The kettle costs $64.00, expect: "#price", text: "$64.00"}
  - {title: It is in stock, expect: "#stock", text: In stock}
