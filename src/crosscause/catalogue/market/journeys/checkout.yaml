name: checkout
description: Buy two kettles as a guest.
alert: The checkout journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the kettle, goto: /product/kettle}
  - {title: Ask for two, select: "#buy select", value: 2}
  - {title: Add them to the cart, click: "#buy button"}
  - {title: They are added, expect: "#added"}
  - {title: Open the cart, click: "#cart-link", pause_ms: 2500}
  - {title: Go to checkout, click: "#to-checkout"}
  - {title: The order comes to $134.90, expect: "#total", text: "$134.90"}
  - {title: Place the order, click: "#place-order"}
  - {title: The order is confirmed, expect: "#thanks"}
  - {title: The receipt is sent, expect: "#receipt", text: in your inbox}
