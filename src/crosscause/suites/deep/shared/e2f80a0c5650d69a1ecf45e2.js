// The storefront's API, and what the page remembers between visits.

import { instrument } from "../telemetry.js";

const { request, emit, listen } = instrument("storefront-web");
export { listen };

export class ApiError extends Error {
  name = "ApiError";

  constructor(status, message) {
    super(message ?? "Something went wrong. Please try again.");
    this.status = status;
  }
}

export function currency() {
  return localStorage.getItem("currency") ?? "USD";
}

export function setCurrency(code) {
  localStorage.setItem("currency", code);
}

export function sessionToken() {
  return sessionStorage.getItem("session");
}

export function keepSession(token) {
  sessionStorage.setItem("session", token);
}

export function endSession() {
  sessionStorage.removeItem("session");
}

export function priced(path, query = {}) {
  return `${path}?${new URLSearchParams({ ...query, currency: currency() })}`;
}

export async function api(method, url, body) {
  const headers = {};
  if (body) headers["Content-Type"] = "application/json";
  if (sessionToken()) headers.Authorization = `Bearer ${sessionToken()}`;
  const response = await request(url, { method, headers, body: body && JSON.stringify(body) });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new ApiError(response.status, problem.error);
  }
  return response.json();
}

export function announceCart(count) {
  emit(document, "cart:changed", { count });
}
