// Loaded through NODE_OPTIONS, which reaches Playwright in every language. It makes Playwright open its connections
// to the target's origins at our proxy. Addresses stay as they are, and all other hosts are reached directly.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const { routes, keyHash, refusalFile } = JSON.parse(process.env.CROSSCAUSE_ROUTES || '{"routes": []}');
const RULES = "--host-resolver-rules=";
const KEYS = "--ignore-certificate-errors-spki-list=";

function listedIn(args, flag) {
  const value = args.findLast((arg) => arg.startsWith(flag))?.slice(flag.length) ?? "";
  return value.replaceAll('"', "").split(",").map((item) => item.trim()).filter(Boolean);
}

function rerouted(args) {
  const theirs = listedIn(args, RULES);
  // An EXCLUDE beats every MAP, so one that names our host becomes a MAP of that host to itself.
  const excluded = routes.map(({ host }) => host).filter((host) => theirs.includes(`EXCLUDE ${host}`));
  const rules = [
    ...routes.map(({ host, port, proxyPort }) => `MAP ${host}:${port} 127.0.0.1:${proxyPort}`),
    ...excluded.map((host) => `MAP ${host} ${host}`),
    ...theirs.filter((rule) => !excluded.some((host) => rule === `EXCLUDE ${host}`)),
  ];
  const others = args.filter((arg) => !arg.startsWith(RULES) && !arg.startsWith(KEYS));
  return [RULES + rules.join(","), KEYS + [keyHash, ...listedIn(args, KEYS)].join(","), ...others];
}

function rerouteBrowsers() {
  const { spawn } = childProcess;
  childProcess.spawn = function (program, ...rest) {
    const args = Array.isArray(rest[0]) ? rest[0].map(String) : [];
    if (args.includes("--remote-debugging-pipe")) rest[0] = rerouted(args);
    else if (refusalFile && (args.includes("-juggler-pipe") || args.includes("--inspector-pipe"))) {
      fs.writeFileSync(refusalFile, "");
      throw new Error("Crosscause cannot reroute Firefox or WebKit. It will run the tests at its proxy's address.");
    }
    return spawn.call(this, program, ...rest);
  };
}

// Playwright's `request` sends from Node itself. An app that the tests start shares this hook, and is left alone.
function rerouteRequests(library, usualPort) {
  const { request } = library;
  library.request = function (url, options, ...rest) {
    const route = url instanceof URL && routes.find((to) => to.host === url.hostname && to.port === +(url.port || usualPort));
    if (route && options && "maxRedirects" in options && /playwright(-core|[\\/]driver)/.test(new Error().stack)) {
      const agent = new library.Agent();
      const connect = agent.createConnection.bind(agent);
      // The certificate is the proxy's, and the proxy checks the site's.
      const proxy = { host: "127.0.0.1", port: route.proxyPort, rejectUnauthorized: false };
      agent.createConnection = (settings, done) => connect({ ...settings, ...proxy }, done);
      options = { ...options, agent };
    }
    return request.call(this, url, options, ...rest);
  };
}

if (routes.length) {
  rerouteBrowsers();
  rerouteRequests(require("node:http"), 80);
  rerouteRequests(require("node:https"), 443);
}
