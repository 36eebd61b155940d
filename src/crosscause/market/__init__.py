"""The app behind the `deep` suite: the coffee shop as a team would run it, on PostgreSQL, Redis and nginx."""
