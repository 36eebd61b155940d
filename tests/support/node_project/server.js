// A lending library that logs to standard output. With MIGRATED unset, its table of members lacks a column.
import { createServer } from "node:http";

const log = (level, text) => console.log(`${new Date().toISOString()} ${level} ${text}`);
const member = process.env.MIGRATED ? { name: "Ada", card: "L-204" } : { name: "Ada" };
let newsIsWarm = Boolean(process.env.MIGRATED);

function column(name) {
  if (!(name in member)) throw new Error(`no such column: members.${name}`);
  return member[name];
}

const page = `<!doctype html><title>Library</title><link rel="icon" href="data:,"><h1>Library</h1>
<img src="/banner.png" alt="Banner">
<button data-call="POST /api/loans">Borrow</button> <button data-call="POST /api/holds">Reserve</button>
<button data-call="GET /api/news">News</button> <a href="#hours">Opening hours</a> <a href="#map">Opening a branch</a>
<p role="status"></p>
<script>
  for (const button of document.querySelectorAll("button")) button.onclick = async () => {
    const [method, path] = button.dataset.call.split(" ");
    const reply = await fetch(path, { method });
    document.querySelector("p").textContent = reply.ok ? (await reply.json()).text : "Something went wrong.";
  };
</script>`;

const routes = {
  "GET /": () => [200, page],
  "POST /api/loans": () => [200, { text: `Lent to ${column("card")}` }],
  "POST /api/holds": () => [200, { text: `Held for ${column("card")}` }],
  "GET /api/news": () => {
    if (newsIsWarm) return [200, { text: "New on the shelves" }];
    newsIsWarm = true;
    log("ERROR", "GET /api/news: the news cache is still loading");
    return [503, { error: "Try again later" }];
  },
};

const server = createServer((request, response) => {
  const route = `${request.method} ${request.url}`;
  let [status, body] = [404, "Not found"];
  try {
    [status, body] = routes[route]?.() ?? [status, body];
  } catch (error) {
    log("ERROR", `${route} failed: ${error.message}`);
    [status, body] = [500, { error: "Internal error" }];
  }
  response.writeHead(status, {
    "content-type": typeof body === "string" ? "text/html" : "application/json",
    "set-cookie": `session=${process.env.SESSION}; HttpOnly`,
  });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
  log("INFO", `${route} ${status} for ${process.env.SESSION}`);
});
server.listen(process.env.PORT, "127.0.0.1");
