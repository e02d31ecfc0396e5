// node mcp.mjs URL SCENE... works the flow of mcp_test.go with the official clients, on each
// transport and revision. It runs in the flow's folder, where it also plays the owner and the room.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { promisify } from "node:util";

// The packages are installed in .cache, where an import would not find them.
const require = createRequire(new URL("../../.cache/npm/agents/", import.meta.url));
const current = { ...require("@modelcontextprotocol/client"), ...require("@modelcontextprotocol/client/stdio") };

const [url, ...chosen] = process.argv.slice(2);
const { TOKEN, READER, LAMP, SITE } = process.env;
const [newest, older] = ["2026-07-28", "2025-06-18"];
const ways = ["stdio", "http"].flatMap(transport => [newest, older].map(revision => ({ transport, revision })));

async function connect({ transport, revision, sdk = current }, { token = TOKEN, flags = [] } = {}) {
  const options = revision === newest ? { versionNegotiation: { mode: { pin: newest } } } : revision && { supportedProtocolVersions: [revision] };
  const client = new sdk.Client({ name: "test", version: "1" }, options);
  await client.connect(transport === "stdio"
    ? new sdk.StdioClientTransport({ command: "agentkit", args: ["mcp", ...flags], env: process.env })
    : new sdk.StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} } }));
  if (revision) assert.equal(client.getNegotiatedProtocolVersion(), revision);
  return client;
}

const owner = (...args) => promisify(execFile)("agentkit", args);
const level = line => fs.readFileSync(`state/sim/gpio/${line}`, "utf8").trim();
const names = async client => (await client.listTools()).tools.map(tool => tool.name);

function write(path, text) {
  fs.writeFileSync(".new", text);
  fs.renameSync(".new", path);
}

async function until(holds) {
  while (!(await holds())) await new Promise(resolve => setTimeout(resolve, 100));
}

// use returns a result's structured content, with its text. It waits for a task as an assistant would.
async function use(client, name, args = {}) {
  const { structuredContent, content, isError } = await client.callTool({ name, arguments: args });
  if (["submitted", "working"].includes(structuredContent.state)) return use(client, "get_task", { task: structuredContent.task });
  return { ...structuredContent, content, text: content[0].text, isError: Boolean(isError) };
}

async function done(client, name, args) {
  const result = await use(client, name, args);
  assert.ok(!result.isError && result.ok !== false, `${name}: ${result.text}`);
  return result;
}

async function refused(client, errorClass, name, args) {
  const result = await use(client, name, args);
  assert.ok(result.isError && result.error?.class === errorClass && result.text.includes(`(${errorClass})`), `${name}: ${result.text}`);
}

// asked makes a call that waits, and returns it with the arguments of the command that it names.
async function asked(client, name, args) {
  const result = await use(client, name, args);
  assert.deepEqual([result.isError, result.ok, result.state], [true, false, "approval_required"], result.text);
  assert.ok(result.text.startsWith(`NOT DONE: task ${result.task}`), result.text);
  return { ...result, approve: result.text.match(/`agentkit (approve [^`]+)`/)[1].split(" ") };
}

// heat is the task: if the room is over 30 C, turn the LED on and file a ticket.
async function heat(client, celsius) {
  write("state/sim/temperature/sensor", String(celsius));
  await done(client, "call", { action: "led.set", params: { state: false } });
  const listed = await names(client);
  for (const name of ["sensor_read", "desk_navigate", "snapshot", "type", "select", "click"]) assert.ok(listed.includes(name), `${name} is not in ${listed}`);
  const reading = await done(client, "sensor_read");
  assert.equal(reading.result.celsius, celsius);
  await done(client, "led_set", { state: reading.result.celsius > 30 });
  assert.equal(level("GPIO17"), "1");

  await done(client, "desk_navigate", { url: `${SITE}/tickets` });
  const { text } = await done(client, "snapshot");
  const ref = element => ({ ref: text.match(new RegExp(`^ *${element} .*?\\[(\\w+)\\]`, "m"))[1] });
  await done(client, "type", { target: ref('textbox "Details"'), text: `The room is at ${reading.result.celsius} °C` });
  await done(client, "select", { node: "desk", target: ref('combobox "Priority"'), option: "High" });
  const filed = await done(client, "click", { target: ref('button "File ticket"') });
  assert.match(filed.result.url, /\/tickets\/\d+$/);
  assert.deepEqual(filed.evidence.calls.map(call => [call.id, call.action, call.ok]), [[`${filed.task}/1`, "desk.click", true]]);
}

const scenes = {
  async heat() {
    for (const [n, way] of ways.entries()) {
      const client = await connect(way);
      await heat(client, 31.5 + n);
      const picture = (await done(client, "screenshot")).content[1];
      assert.deepEqual([picture.mimeType, Buffer.from(picture.data, "base64").toString("latin1", 1, 4)], ["image/png", "PNG"]);
      await refused(client, "perception", "click", { target: { name: "No such button" }, timeout: "1ms" });
      await client.close();
    }
    // Most assistants still have the first major version, which checks lists in its own way.
    const sdk = { ...require("@modelcontextprotocol/sdk/client/index.js"), ...require("@modelcontextprotocol/sdk/client/streamableHttp.js") };
    const client = await connect({ transport: "http", sdk });
    await heat(client, 35.5);
    await client.close();
  },

  async rights() {
    for (const way of ways) {
      for (const token of way.transport === "http" ? ["", `${TOKEN}x`] : []) {
        await assert.rejects(connect(way, { token }), error => /401|Unauthorized/i.test(`${error} ${JSON.stringify(error)}`));
      }
      const reader = await connect(way, { token: READER, flags: ["--read-only"] });
      assert.deepEqual((await reader.listTools()).tools.filter(tool => !tool.annotations.readOnlyHint).map(tool => tool.name), ["cancel_task"]);
      await done(reader, "led_get");
      await assert.rejects(use(reader, "led_set", { state: true }), /there is no tool "led_set" within the scope/);
      await refused(reader, "denied", "call", { action: "led.set", params: { state: true } });
      await refused(reader, "denied", "run_skill", { skill: "water" });
      await refused(reader, "denied", "ask_planner", { goal: "Switch the LED on" });
      await refused(reader, "denied", "halt");
      await reader.close();

      const lamp = await connect(way, { token: LAMP, flags: ["--scope", "led.*"] });
      assert.deepEqual((await names(lamp)).filter(name => /^(led|pump|sensor|desk)_|^click$/.test(name)), ["led_set", "led_get"]);
      await done(lamp, "led_set", { state: false });
      assert.equal((await done(lamp, "latest", { source: "led/state" })).result.value, false);
      assert.deepEqual((await done(lamp, "inspect")).nodes.map(node => node.id), ["led"]);
      await refused(lamp, "denied", "call", { action: "sensor.read" });
      await refused(lamp, "denied", "latest", { source: "pump/state" });
      await refused(lamp, "denied", "call", { action: "core.skill", params: { skill: "water" } });
      await lamp.close();
    }
    assert.equal(level("GPIO27"), "0");
  },

  async approval() {
    for (const way of ways) {
      const client = await connect(way);
      let waiting = await asked(client, "run_skill", { skill: "water" });
      await refused(client, "wrong_state", "reply_task", { task: waiting.task, text: "yes" });
      assert.equal((await use(client, "cancel_task", { task: waiting.task })).state, "canceled");
      assert.equal(level("GPIO27"), "0");

      waiting = await asked(client, "pump_set", { state: true });
      assert.equal(level("GPIO27"), "0");
      const ended = done(client, "get_task", { task: waiting.task }).catch(() => done(client, "get_task", { task: waiting.task }));
      await owner(...waiting.approve, "--rest-of-run");
      assert.ok((await ended).evidence.calls[0].approved_by);
      assert.equal(level("GPIO27"), "1");
      // The approval lasts for the connection, which a request that stands alone does not have.
      if (way.transport === "http" && way.revision === newest) {
        waiting = await asked(client, "pump_set", { state: false });
        await owner(...waiting.approve);
        await done(client, "get_task", { task: waiting.task });
      } else {
        await done(client, "pump_set", { state: false });
      }
      await client.close();
    }
  },

  async cancelling() {
    for (const way of ways) {
      const client = await connect(way);
      const abort = new AbortController();
      let task;
      const onprogress = ({ message }) => {
        task = message.match(/^Task (\w+)/)[1];
        if (message.includes("led.set, ok")) abort.abort();
      };
      await assert.rejects(client.callTool({ name: "run_skill", arguments: { skill: "linger" } }, { onprogress, signal: abort.signal }));
      const ended = await use(client, "get_task", { task });
      assert.equal(ended.state, "canceled", ended.text);
      assert.equal(level("GPIO17"), "0");
      await client.close();
    }
  },

  // The model is scripted: it asks, makes a call that fails, sets the LED as it was told, and claims that all went well.
  async planner() {
    const client = await connect(ways[2]);
    const { task, state, question, isError } = await use(client, "ask_planner", { goal: "Set the LED" });
    assert.deepEqual([state, question.text, isError], ["input_required", "On or off?", false]);
    const { answer, evidence, text } = await done(client, "reply_task", { task, text: "on" });
    assert.equal(level("GPIO17"), "1");
    assert.equal(answer, "All went well.");
    assert.deepEqual(evidence.calls.filter(call => !call.ok).map(call => call.action), ["test.error_handling"]);
    assert.match(text, /1 FAILED[^]*\/\d+ led\.set ok with [^]*not evidence:\nAll went well\.$/);
    await client.close();
  },

  async crowd() {
    const clients = await Promise.all(Array.from({ length: 50 }, (_, n) => connect(ways[2 + n % 2])));
    await Promise.all(clients.map(async (client, n) => {
      for (const round of [1, 2]) {
        const word = `client${n}round${round}`;
        assert.equal((await done(client, "call", { action: "test.echo", params: { word } })).result.stdout.trim(), word);
      }
      await client.close();
    }));
  },

  async changes() {
    const clients = await Promise.all(ways.map(way => connect(way)));
    const seen = [];
    for (const [n, client] of clients.entries()) {
      client.setNotificationHandler("notifications/tools/list_changed", async () => { seen[n] = JSON.stringify((await client.listTools()).tools); });
      if (ways[n].revision === newest) await client.listen({ toolsListChanged: true });
      await client.listTools();
    }
    const haveSeen = text => clients.every((_, n) => seen[n]?.includes(text));
    // An older client opens its stream in the background, and misses what comes before. So the skill changes until all have heard.
    const newcomer = () => write("skills/newcomer.yml", fs.readFileSync("skills/water.yml", "utf8").replace("water", `newcomer\ndescription: At ${Date.now()}`));
    const changing = setInterval(newcomer, 2000);
    newcomer();
    await until(() => haveSeen("newcomer"));
    clearInterval(changing);
    write("dataflow.yml", fs.readFileSync("dataflow.yml", "utf8") + "  - {id: 灯, kind: led, config: {line: GPIO22}}\n");
    await owner("reload");
    await until(() => haveSeen("灯.set"));
    const added = JSON.parse(seen[0]).find(tool => tool.description.startsWith("灯.set"));
    await asked(clients[0], added.name, { state: true });
    await Promise.all(clients.map(client => client.close()));
    // What a client leaves waiting ends with it.
    await until(async () => JSON.parse((await owner("approvals", "--json")).stdout).length === 0);
  },

  async halt() {
    const client = await connect(ways[0]);
    await done(client, "led_set", { state: true });
    await done(client, "halt");
    assert.equal(level("GPIO17"), "0");
    await refused(client, "denied", "led_set", { state: true });
    await owner("resume");
    await done(client, "led_set", { state: true });
    await client.close();
  },
};

for (const scene of chosen) await scenes[scene]();
