"""What a failed step asked for and what it got, read from the test runner's own words."""

from crosscause.analysis.step.failed_step import FailedStep, failed_steps
from crosscause.analysis.step.locator import Locator
from crosscause.analysis.step.network_errors import NetworkError, network_error

__all__ = ["FailedStep", "Locator", "NetworkError", "failed_steps", "network_error"]
