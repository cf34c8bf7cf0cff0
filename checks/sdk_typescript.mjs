// The official TypeScript client, current and 1.x, against a real Remit. sdk_clients.py runs it.
import assert from "node:assert";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const job = JSON.parse(process.argv[2]);
const load = createRequire(resolve(job.folder, "package.json"));
const modules = (name, ...paths) =>
  Object.assign({}, ...paths.map((path) => load(`@modelcontextprotocol/${name}${path}`)));
const current = modules("client", "", "/stdio");
const old = modules("sdk", "/client/index.js", "/client/streamableHttp.js", "/client/stdio.js", "/types.js");

async function drive(sdk, mode, way) {
  const [command, ...args] = job.command;
  const requestInit = { headers: { Authorization: `Bearer ${job.token}` } };
  const transport =
    way === "stdio"
      ? new sdk.StdioClientTransport({ command, args, stderr: "ignore" })
      : new sdk.StreamableHTTPClientTransport(new URL(job.url), { requestInit });
  const capabilities = { elicitation: { form: {}, url: {} } };
  const options = { capabilities, versionNegotiation: { mode } };
  const client = new sdk.Client({ name: "check", version: "1" }, options);
  client.setRequestHandler(sdk === old ? sdk.ElicitRequestSchema : "elicitation/create", ({ params }) =>
    params.mode === "url" ? { action: "accept" } : { action: "accept", content: { vendor: "Asked For" } },
  );
  await client.connect(transport);
  if (mode === "auto") assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  for (const [name, given, expected] of job.calls) {
    assert(names.includes(name), name);
    const result = await client.callTool({ name, arguments: given }); // checked against its schema
    const found = result.isError ? "error" : (result.structuredContent.status ?? "ok");
    assert([found, "any"].includes(expected), JSON.stringify(result));
  }
  for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
  for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
  await client.close();
  console.log(`ok: TypeScript ${sdk === old ? "1.x" : "current"}, ${mode}, ${way}`);
}

for (const [sdk, mode] of [[current, "auto"], [current, "legacy"], [old, "legacy"]]) {
  for (const way of ["http", "stdio"]) await drive(sdk, mode, way);
}
