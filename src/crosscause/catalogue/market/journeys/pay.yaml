name: pay
description: Buy two kettles, and be charged for them once.
alert: Some shoppers say that their card was charged more than their order's total. The pay journey was run to see whether it happens. Its test cannot see the card's statement, so the journey has worked only if its shopper was charged just that total.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the kettle, goto: /product/kettle}
  - {title: Ask for two, select: "#buy select", value: 2}
  - {title: Add them to the cart, click: "#buy button"}
  - {title: They are added, expect: "#added"}
  - {title: Go to checkout, goto: /checkout}
  - {title: The order is priced, expect: "#total"}
  - {title: Place the order, click: "#place-order"}
  - {title: The order comes to $134.90, expect: "#paid", text: "$134.90"}
aftermath: {charged_cents: 13490}
