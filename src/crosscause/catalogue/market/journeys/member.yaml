name: member
description: Sign in on the way, and buy two kettles with a members' code.
alert: The member journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the kettle, goto: /product/kettle}
  - {title: Ask for two, select: "#buy select", value: 2}
  - {title: Add them to the cart, click: "#buy button"}
  - {title: They are added, expect: "#added"}
  - {title: Open the account, click: "a[href='/account']", pause_ms: 2500}
  - {title: Type the email, fill: "#sign-in [name=email]", value: robin@example.com}
  - {title: Type the password, fill: "#sign-in [name=password]", value: pour-over}
  - {title: Sign in, click: "#sign-in button"}
  - {title: Robin is greeted, expect: "#greeting", text: Robin}
  - {title: Go to checkout, goto: /checkout}
  - {title: The order is priced, expect: "#total"}
  - {title: Type the members' code, fill: "#promo input", value: MEMBER15}
  - {title: Apply it, click: "#promo button"}
  - {title: The order comes to $115.70, expect: "#total", text: "$115.70", pause_ms: 1500}
  - {title: Place the order, click: "#place-order"}
  - {title: The order is confirmed, expect: "#thanks"}
  - {title: The receipt is sent, expect: "#receipt", text: in your inbox}
