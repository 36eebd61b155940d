"""The review loop: two blind reviewers, a senior who knows the injection, and a person who checks a sample."""
