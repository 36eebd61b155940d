"""What was really on the page, and how it differs from what a locator asks for."""

from crosscause.analysis.page.elements import Element
from crosscause.analysis.page.page import Notice, Page, page_after

__all__ = ["Element", "Notice", "Page", "page_after"]
