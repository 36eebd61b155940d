name: cart
description: Put two kettles and a grinder in the cart.
alert: The cart journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the kettle, goto: /product/kettle}
  - {title: Ask for two, select: "#buy select", value: 2}
  - {title: Add them to the cart, click: "#buy button"}
  - {title: They are added, expect: "#added"}
  - {title: Open the grinder, goto: /product/grinder, pause_ms: 2500}
  - {title: Add it to the cart, click: "#buy button"}
  - {title: It is added, expect: "#added"}
  - {title: Open the cart, click: "#cart-link", pause_ms: 2500}
  - {title: The goods cost $217.00, expect: "#subtotal", text: "$217.00"}
