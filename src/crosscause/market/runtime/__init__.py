"""What every service is built on: routes, jobs, queues, stores and telemetry."""
