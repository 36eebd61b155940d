name: market
description: The coffee shop as a team would run it, as separate processes on PostgreSQL, Redis and nginx.
version: "1.0.0"
app:
  package: crosscause.market
  source:
    - market/deploy/*
    - market/runtime/*.py
    - market/services/*.py
    - market/web/**/*.js
    - apps/kit/errors.py
    - apps/kit/tracing.py
    - apps/kit/web/*
    - apps/shop/web/**/*.*
  history_seconds: 120
notes:
  - >-
    Name the component whose change, job or outside partner set the failure off, even if others passed the harm on or
    could have guarded against it. Name two components if their changes fail only together, or if each put a part of
    the checked figure off.
  - >-
    Every deploy of the recorded minutes is listed, and get_recent_changes shows its diff by id. Most are harmless to
    this journey, and a failure need not come from one.
  - >-
    Traces of other users and of jobs are sampled, queues carry no trace, and importer, loyalty, mailer and risk only
    write logs.
components:
  - {name: edge, description: "nginx, with a short cache", aliases: [nginx]}
  - {name: storefront, description: "the page's code, and the API that puts the others' answers together", aliases: [storefront-web, frontend], routes: ["/*"]}
  - {name: accounts, description: "customers, sessions and permissions", routes: [/api/session, /api/account, /api/address]}
  - {name: ads, description: the banner, routes: [/api/banner]}
  - {name: cart, description: "each visitor's cart", routes: ["/api/cart*"]}
  - {name: catalog, description: products, routes: ["/api/products*"]}
  - {name: checkout, description: "prices a cart, places orders and keeps them", routes: [/api/quote, "/api/orders*"]}
  - {name: currency, description: "exchange rates, and answers for the bank"}
  - {name: fulfilment, description: picks and ships paid orders}
  - {name: importer, description: "reads the supplier's feed, and answers for the supplier"}
  - {name: inventory, description: "stock and reservations, and answers for the warehouse"}
  - {name: loyalty, description: membership tiers and mail to past customers}
  - {name: mailer, description: "sends all mail, and answers for the mail relay", routes: ["/api/orders/*/receipt"]}
  - {name: payment, description: "charges cards and keeps the ledger, and answers for the card processor"}
  - {name: pricing, description: list prices}
  - {name: promotions, description: "discount codes, markdowns and price alerts"}
  - {name: recommendation, description: related products, routes: ["/api/products/*/related"]}
  - {name: reports, description: figures for the other teams}
  - {name: reviews, description: "customers' reviews", routes: ["/api/products/*/reviews"]}
  - {name: risk, description: "screens orders and accounts, and scores the ledger's charges"}
  - {name: search, description: the search index}
  - {name: shipping, description: "prices parcels and buys labels, and answers for the carrier"}
  - {name: postgres, description: "the shared PostgreSQL primary and its read replica, with their settings", aliases: [postgres-replica, postgresql]}
  - {name: redis, description: "the shared Redis, with its settings"}
topology:
  - {caller: client, callee: edge, protocol: http}
  - {caller: edge, callee: storefront, protocol: http}
  - {caller: storefront, callee: accounts, protocol: http}
  - {caller: storefront, callee: ads, protocol: http}
  - {caller: storefront, callee: cart, protocol: http}
  - {caller: storefront, callee: catalog, protocol: http}
  - {caller: storefront, callee: checkout, protocol: http}
  - {caller: storefront, callee: currency, protocol: http}
  - {caller: storefront, callee: inventory, protocol: http}
  - {caller: storefront, callee: mailer, protocol: http}
  - {caller: storefront, callee: pricing, protocol: http}
  - {caller: storefront, callee: recommendation, protocol: http}
  - {caller: storefront, callee: reviews, protocol: http}
  - {caller: storefront, callee: search, protocol: http}
  - {caller: checkout, callee: cart, protocol: http}
  - {caller: checkout, callee: catalog, protocol: http}
  - {caller: checkout, callee: inventory, protocol: http}
  - {caller: checkout, callee: payment, protocol: http}
  - {caller: checkout, callee: pricing, protocol: http}
  - {caller: checkout, callee: promotions, protocol: http}
  - {caller: checkout, callee: risk, protocol: http}
  - {caller: checkout, callee: shipping, protocol: http}
  - {caller: checkout, callee: mailer, protocol: queue}
  - {caller: cart, callee: mailer, protocol: queue}
  - {caller: fulfilment, callee: shipping, protocol: http}
  - {caller: importer, callee: catalog, protocol: queue}
  - {caller: importer, callee: inventory, protocol: queue}
  - {caller: importer, callee: pricing, protocol: queue}
  - {caller: loyalty, callee: mailer, protocol: queue}
  - {caller: pricing, callee: currency, protocol: http}
  - {caller: promotions, callee: mailer, protocol: queue}
  - {caller: recommendation, callee: catalog, protocol: http}
  - {caller: reviews, callee: mailer, protocol: queue}
  - {caller: risk, callee: reviews, protocol: http}
  - {caller: search, callee: reviews, protocol: http}
  - {caller: shipping, callee: currency, protocol: http}
  - {caller: accounts, callee: postgres, protocol: sql}
  - {caller: catalog, callee: postgres, protocol: sql}
  - {caller: checkout, callee: postgres, protocol: sql}
  - {caller: currency, callee: postgres, protocol: sql}
  - {caller: fulfilment, callee: postgres, protocol: sql}
  - {caller: inventory, callee: postgres, protocol: sql}
  - {caller: loyalty, callee: postgres, protocol: sql}
  - {caller: mailer, callee: postgres, protocol: sql}
  - {caller: payment, callee: postgres, protocol: sql}
  - {caller: pricing, callee: postgres, protocol: sql}
  - {caller: promotions, callee: postgres, protocol: sql}
  - {caller: reports, callee: postgres, protocol: sql}
  - {caller: reviews, callee: postgres, protocol: sql}
  - {caller: risk, callee: postgres, protocol: sql}
  - {caller: search, callee: postgres, protocol: sql}
  - {caller: accounts, callee: redis, protocol: resp}
  - {caller: cart, callee: redis, protocol: resp}
  - {caller: catalog, callee: redis, protocol: resp}
  - {caller: currency, callee: redis, protocol: resp}
  - {caller: pricing, callee: redis, protocol: resp}
  - {caller: recommendation, callee: redis, protocol: resp}
  - {caller: risk, callee: redis, protocol: resp}
