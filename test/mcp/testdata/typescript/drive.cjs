// Drives the server with the official TypeScript SDK.
// Usage: drive.cjs TOOLS [SERVER ARGS...]. With no server, it uses the sandbox's over HTTP.
const assert = require("assert/strict");
const { existsSync } = require("fs");
const { setTimeout: sleep } = require("timers/promises");

const [tools, command, ...args] = process.argv.slice(2);
const sdk = (name) => require("module").createRequire(`${tools}/`)(`@modelcontextprotocol/sdk/${name}.js`);

function transport(token = process.env.INFRAWEAVER_MCP_TOKEN) {
  if (command) {
    return new (sdk("client/stdio").StdioClientTransport)({ command, args });
  }
  return new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(process.env.INFRAWEAVER_MCP_URL), {
    requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} },
  });
}

const newClient = () => new (sdk("client/index").Client)({ name: "drive", version: "1" }, { capabilities: { elicitation: {} } });
const client = newClient();
const raw = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);

async function call(name, args, options) {
  const result = await raw(name, args, options);
  assert.ok(!result.isError, JSON.stringify(result));
  return result.structuredContent;
}

async function until(done) {
  while (!(await done())) await sleep(20);
}

async function devServer() {
  const { task_id, status } = await call("run_shell", { command: "node client/server.cjs", background: true });
  assert.equal(status, "running");
  const shows = (text) => until(async () => (await call("task_output", { task_id, tail: 1 })).output.includes(text));
  const get = (path) => call("run_shell", { command: `curl -sS http://127.0.0.1:8123${path}` });
  await shows("listening");
  assert.equal((await get("/first")).stdout, "hello");
  await call("task_input", { task_id, data: "bonjour\n" });
  await shows("now saying bonjour");

  const pages = [];
  for (let page = { has_more: true, next_offset: 0 }; page.has_more; pages.push(page.output)) {
    page = await call("task_output", { task_id, offset: page.next_offset });
  }
  assert.equal(pages.length, 3);
  assert.equal(pages.join(""), `listening\n/first ${"ü".repeat(20000)}\nnow saying bonjour\n`);

  assert.equal((await get("/second")).stdout, "bonjour");
  assert.deepEqual((await call("task_list", {})).tasks.map((t) => t.task_id), [task_id]);
  assert.equal((await call("task_kill", { task_id })).status, "killed");
  assert.equal((await get("/third")).exit_code, 7);
}

// Each command ends only once the client has seen its output as progress.
async function progress() {
  const command = (name) => `echo working; until [ -e ${name} ]; do sleep .05; done`;
  const release = (name) => ({ onprogress: (p) => p.message === "working\n" && require("fs").writeFileSync(name, "") });
  assert.equal((await call("run_shell", { command: command("seen-1") }, release("seen-1"))).exit_code, 0);
  const { task_id } = await call("run_shell", { command: command("seen-2"), background: true });
  assert.equal((await call("task_output", { task_id, wait: 50 }, release("seen-2"))).status, "completed");
}

async function cancel() {
  const abort = new AbortController();
  const running = raw("run_shell", { command: "trap '>ended' TERM; >started; sleep 600 & wait" }, { signal: abort.signal });
  await until(() => existsSync("started"));
  abort.abort();
  await assert.rejects(running);
  await until(() => existsSync("ended"));
}

async function ask() {
  const questions = [];
  client.setRequestHandler(sdk("types").ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    return { action: params.message.includes("touch yes") ? "accept" : "decline" };
  });
  assert.match((await raw("run_shell", { command: "touch no" })).content[0].text, /the user did not give it/);
  const { task_id } = await call("run_shell", { command: "touch yes; sleep 600", background: true });
  await until(() => existsSync("yes"));
  await call("task_output", { task_id });
  await call("task_kill", { task_id });
  assert.equal(questions.length, 2);
  assert.ok(!existsSync("no"));
}

async function sizes() {
  const { task_id } = await call("run_shell", { command: "wc -c", background: true });
  await assert.rejects(raw("task_input", { task_id, data: "x".repeat(17 << 20) }), /limit of 16 MiB/);
  await call("task_input", { task_id, data: "x".repeat(5e6), close: true });
  assert.equal((await call("task_output", { task_id, wait: 50 })).output, "5000000\n");
}

async function tokens() {
  await assert.rejects(newClient().connect(transport("")), /session not found/);
  const second = newClient();
  await second.connect(transport());
  const listed = await second.callTool({ name: "task_list" });
  assert.deepEqual(listed.structuredContent.tasks.length, (await call("task_list", {})).tasks.length);

  const running = second.callTool({ name: "run_shell", arguments: { command: "trap '>hung-up' TERM; >calling; sleep 600 & wait" } });
  await until(() => existsSync("calling"));
  await Promise.all([assert.rejects(running), second.close()]);
  await until(() => existsSync("hung-up"));
}

(async () => {
  await client.connect(transport());
  assert.match(client.getInstructions(), /sandbox/);
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "run_shell"));
  for (const part of [devServer, progress, cancel, ask, sizes, ...(command ? [] : [tokens])]) {
    console.log(part.name);
    await part();
  }
  await client.close();
  console.log("all passed");
})();
