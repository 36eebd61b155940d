const out = process.env.OUT;

export default {
  testDir: "e2e",
  outputDir: `${out}/test-results`,
  workers: 1,
  timeout: 120_000,
  fullyParallel: true,
  expect: { timeout: 1000 },
  reporter: [
    ["blob", { outputDir: `${out}/blob-report` }],
    ["html", { outputFolder: `${out}/playwright-report`, open: "never" }],
    ["json", { outputFile: `${out}/results.json` }],
    ["junit", { outputFile: `${out}/junit.xml` }],
  ],
  use: {
    baseURL: `http://127.0.0.1:${process.env.PORT}`,
    trace: { mode: "on", screenshots: false },
    launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-background-networking"] },
  },
  projects: [{ name: "desktop" }, { name: "phone", grep: /@phone/, use: { viewport: { width: 400, height: 700 } } }],
  webServer: { command: `node server.js > "${out}/logs/library.log" 2>&1`, port: Number(process.env.PORT) },
};
