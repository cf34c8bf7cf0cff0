// A tool that does nothing, on the official TypeScript SDK. Takes the npm folder and a port.
import http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";

const [packages, port] = process.argv.slice(2);
const load = createRequire(path.resolve(packages, "index.js"));
const { McpServer, createMcpHandler } = load("@modelcontextprotocol/server");
const { toNodeHandler } = load("@modelcontextprotocol/node");

const settings = { zone: "UTC" };
const answer = () => ({
  structuredContent: settings,
  content: [{ type: "text", text: JSON.stringify(settings) }],
});

function peer() {
  const server = new McpServer({ name: "peer", version: "1" });
  server.registerTool("get_settings", { description: "Does nothing" }, answer);
  return server;
}

const handler = toNodeHandler(createMcpHandler(peer, { responseMode: "json" }));
http.createServer(handler).listen(Number(port), "127.0.0.1");
