name: review
description: Write a review, and find it again.
alert: The review journey is reported as failing.
timeout_ms: 15000
settle_ms: 1200
steps:
  - {title: Open the grinder, goto: /product/grinder}
  - {title: The reviews are shown, expect: .review}
  - {title: Give a name, fill: "#write-review [name=author]", value: Robin}
  - {title: Write a review, fill: "#write-review [name=text]", value: Grinds evenly.}
  - {title: Post it, click: "#write-review button"}
  - {title: It is shown, expect: .review, text: Grinds evenly.}
  - {title: Come back to the page, reload: true, pause_ms: 1200}
  - {title: The review is still there, expect: .review, text: Grinds evenly.}
