name: account
description: Sign in as a member, and change the address.
alert: The account journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the account, goto: /account}
  - {title: Type the email, fill: "#sign-in [name=email]", value: robin@example.com}
  - {title: Type the password, fill: "#sign-in [name=password]", value: pour-over}
  - {title: Sign in, click: "#sign-in button"}
  - {title: Robin is greeted, expect: "#greeting", text: Robin}
  - {title: Open the invoices, click: "summary:text-is('Invoices')"}
  - {title: Type a new street, fill: "#move input", value: 7 Harbour Row}
  - {title: Save it, click: "#move button"}
  - {title: It is saved, expect: "#saved"}
  - {title: Come back to the page, reload: true, pause_ms: 1200}
  - {title: The new street is shown, expect: "#street", text: 7 Harbour Row}
