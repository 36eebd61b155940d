const { defineConfig } = require('@playwright/test');

module.exports = defineConfig({
  workers: 1,
  timeout: 45_000,
  expect: { timeout: 5_000 },
  use: {
    baseURL: 'BASE_URL',
    actionTimeout: 7_000,
    navigationTimeout: 15_000,
    locale: 'en-US',
    trace: { mode: 'on', screenshots: false },
    launchOptions: {
      executablePath: '/usr/bin/chromium-headless-shell',
      args: ['--disable-gpu', '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'],
    },
  },
});
