// node a2a.mjs URL SCENE... works the flow of a2a_test.go with the official client, once over
// each binding. It runs in the flow's folder, where it also plays the owner.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";

// The packages are installed in .cache, where an import would not find them.
const require = createRequire(new URL("../../.cache/npm/agents/", import.meta.url));
const { ListTasksRequest, SendMessageRequest, TaskState } = require("@a2a-js/sdk");
const { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } = require("@a2a-js/sdk/client");

const [url, ...chosen] = process.argv.slice(2);
const { TOKEN, OTHER, READER } = process.env;

// connect reads the public card, and then shows a token with every request.
function connect(Transport, token) {
  const fetchImpl = (to, init) => fetch(to, { ...init, headers: { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) } });
  return new ClientFactory({ transports: [new Transport({ fetchImpl })] }).createFromUrl(url);
}

// say makes a request of a text or a data part.
function say(content, fields = {}, configuration = {}) {
  const parts = [typeof content === "string" ? { text: content } : { data: content }];
  return SendMessageRequest.fromJSON({ message: { messageId: randomUUID(), role: "ROLE_USER", parts, ...fields }, configuration });
}

const atOnce = { returnImmediately: true };
const note = (path, rest) => ({ skill: "note", inputs: { path, rest } });
const partOf = (holder, kind) => holder.parts.find((part) => part.content.$case === kind)?.content.value;
const stateOf = ({ status }) => TaskState[status.state].replace("TASK_STATE_", "");
const summaryOf = ({ status }) => partOf(status.message, "text");
const artifactOf = (task, name, kind) => partOf(task.artifacts.find((artifact) => artifact.name === name), kind);
const callsOf = (task) => artifactOf(task, "evidence", "data").calls.map((call) => `${call.action} ${call.outcome}`);
const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8").trim() : "");
const owner = (...args) => execFileSync("agentkit", args, { encoding: "utf8" });

function expectState(task, state, summary = /./) {
  assert.equal(stateOf(task), state, summaryOf(task));
  assert.match(summaryOf(task), summary);
  return task;
}

// follow builds a task from a stream, up to its end or the first status for which stop is true.
async function follow(stream, stop = () => false) {
  let task;
  for await (const { payload: { $case, value } } of stream) {
    assert.equal($case === "task", !task, "a stream has one task, and that comes first");
    if ($case === "task") task = value;
    else if ($case === "statusUpdate") task.status = value.status;
    else task.artifacts = [...task.artifacts.filter((old) => old.artifactId !== value.artifact.artifactId), value.artifact];
    if ($case !== "artifactUpdate" && (await stop(task))) break;
  }
  return task;
}

// linger starts a task that has written its note and then takes an hour, and drops the connection.
async function linger(agent, path, fields) {
  const written = (task) => partOf(task.status.message, "data")?.latest?.action === "notes.write";
  return expectState(await follow(agent.sendMessageStream(say(note(path, "1h"), fields)), written), "WORKING");
}

// eventually is bounded by the test's own patience.
async function eventually(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 100));
}

const scenes = {
  async discover({ agent, as, name }) {
    assert.doesNotMatch(JSON.stringify(agent.agentCard), /measure|room|planner/);
    assert.equal(agent.agentCard.securitySchemes.bearer.scheme.value.scheme, "Bearer");
    const idsOf = async (client) => (await client.getAgentCard()).skills.map((skill) => skill.id);
    assert.deepEqual(await idsOf(agent), ["planner.do", "light", "look", "measure", "note", "stumble"]);
    assert.deepEqual(await idsOf(await as(READER)), ["look", "measure", "stumble"]);

    const before = agent.agentCard.version;
    fs.copyFileSync("skills/measure.yml", "added");
    fs.renameSync("added", `skills/${name}.yml`);
    await eventually(async () => (await idsOf(agent)).includes(name));
    assert.notEqual(agent.agentCard.version, before);
    fs.rmSync(`skills/${name}.yml`);
    await eventually(async () => !(await idsOf(agent)).includes(name));
  },

  async complete({ agent, name }) {
    const measured = expectState(await agent.sendMessage(say("measure")), "COMPLETED", /1 call was made, and none failed/);
    assert.equal(artifactOf(measured, "result", "data").read.celsius, 33.5);
    const [call] = artifactOf(measured, "evidence", "data").calls;
    assert.deepEqual([call.id, call.ok, call.output.celsius], [`${measured.id}/1`, true, 33.5]);
    assert.match(owner("runs", "show", measured.id), /sensor\.read/);
    assert.deepEqual(await agent.getTask({ id: measured.id }), measured);

    const stumbled = await follow(agent.sendMessageStream(say("please", { metadata: { skill: "stumble" } })));
    expectState(stumbled, "COMPLETED", /1 FAILED \(notes\.read/);
    assert.deepEqual(callsOf(stumbled), ["notes.read failed", "sensor.read ok"]);

    const seen = await follow(agent.sendMessageStream(say("look")));
    const digest = createHash("sha256").update(artifactOf(seen, "images", "raw")).digest("hex");
    assert.equal(digest, artifactOf(seen, "evidence", "data").calls[0].artifacts[0].sha256);

    const request = say(note(name));
    const [first, again] = await Promise.all([agent.sendMessage(request), agent.sendMessage(request)]);
    assert.deepEqual(expectState(first, "COMPLETED"), again);
    await assert.rejects(agent.sendMessage(say(note("else"), { messageId: request.message.messageId })), { name: "RequestMalformedError" });
    assert.equal(read(`notes/${name}`), "x");

    expectState(await agent.sendMessage(say(note("../outside"))), "FAILED", /FAILED/);
    assert.deepEqual(callsOf(expectState(await agent.sendMessage(say(note(5))), "REJECTED", /path/)), []);
  },

  async converse({ agent, name }) {
    const asked = expectState(await follow(agent.sendMessageStream(say("Switch the fan"))), "INPUT_REQUIRED", /On or off\?/);
    const { id: taskId, contextId } = asked;
    const next = expectState(await agent.sendMessage(say("Now the opposite", { contextId }, atOnce)), "SUBMITTED");
    await assert.rejects(agent.sendMessage(say("on", { taskId, contextId: "another" })), { name: "RequestMalformedError" });
    await assert.rejects(agent.sendMessage(say("maybe", { taskId })), /not one of the choices/);

    const watching = agent.resubscribeTask({ id: next.id });
    const watched = await follow(watching, async (task) => {
      if (stateOf(task) === "SUBMITTED") expectState(await agent.sendMessage(say("on", { taskId })), "COMPLETED");
    });
    assert.equal(artifactOf(expectState(watched, "COMPLETED"), "answer", "text"), "The fan is false.");
    assert.equal(read("state/sim/gpio/GPIO17"), "0");

    const done = await agent.getTask({ id: taskId });
    assert.equal(artifactOf(done, "answer", "text"), "The fan is true.");
    assert.deepEqual(callsOf(done), ["core.ask ok", "fan.set ok", "core.verify ok", "fan.get ok"]);
    assert.doesNotMatch(JSON.stringify(artifactOf(done, "evidence", "data")), /The fan is/);
    assert.deepEqual(done.history.map((message) => partOf(message, "text")), ["Switch the fan", "On or off?", "on"]);
    assert.deepEqual((await agent.getTask({ id: taskId, historyLength: 1 })).history, done.history.slice(2));

    const needy = expectState(await agent.sendMessage(say("note")), "INPUT_REQUIRED", /needs the input path/);
    expectState(await follow(agent.sendMessageStream(say({ path: `${name}-asked` }, { taskId: needy.id }))), "COMPLETED");
    assert.equal(read(`notes/${name}-asked`), "x");
  },

  async cancel({ agent, name }) {
    const { id } = await linger(agent, `${name}-canceled`);
    expectState(await agent.getTask({ id }), "WORKING");
    const canceled = expectState(await agent.cancelTask({ id }), "CANCELED", /undoes nothing.*Changes made before the end: 1/);
    assert.equal(callsOf(canceled)[0], "notes.write ok");
    assert.equal(read(`notes/${name}-canceled`), "x");
    expectState(await agent.cancelTask({ id }), "CANCELED");
  },

  async approve({ agent }) {
    const waiting = expectState(await agent.sendMessage(say("light")), "AUTH_REQUIRED", /lamp\.set.*agentkit approve \w+/);
    await assert.rejects(agent.sendMessage(say("approve", { taskId: waiting.id })), { name: "UnsupportedOperationError", message: /no reply can approve/ });
    const answering = (verb) => (task) => {
      if (stateOf(task) === "AUTH_REQUIRED") owner(verb, summaryOf(task).match(/agentkit approve (\w+)/)[1]);
    };
    expectState(await follow(agent.resubscribeTask({ id: waiting.id }), answering("deny")), "FAILED");
    assert.equal(read("state/sim/gpio/GPIO27"), "0");

    const lit = expectState(await follow(agent.sendMessageStream(say("light")), answering("approve")), "COMPLETED");
    assert.ok(artifactOf(lit, "evidence", "data").calls[0].approved_by);
    assert.equal(read("state/sim/gpio/GPIO27"), "1");
    owner("call", "lamp.set", "state=false");
  },

  async list({ agent, as, name: contextId }) {
    const list = (client, filter) => client.listTasks(ListTasksRequest.fromJSON({ contextId, ...filter }));
    const sent = [];
    for (const skill of ["measure", note("../outside"), "stumble"]) sent.unshift(await agent.sendMessage(say(skill, { contextId })));
    const first = await list(agent, { pageSize: 2 });
    const last = await list(agent, { pageSize: 2, pageToken: first.nextPageToken });
    assert.deepEqual([first.totalSize, last.nextPageToken], [3, ""]);
    assert.deepEqual([...first.tasks, ...last.tasks].map((task) => [task.id, task.artifacts]), sent.map((task) => [task.id, []]));
    expectState(first.tasks[0], "COMPLETED", /FAILED.*1 of 2/);
    assert.deepEqual((await list(agent, { status: "TASK_STATE_FAILED", includeArtifacts: true, historyLength: 5 })).tasks, [sent[1]]);
    assert.equal((await list(agent, { statusTimestampAfter: sent[2].status.timestamp })).totalSize, 3);
    assert.equal((await list(agent, { statusTimestampAfter: "2200-01-01T00:00:00Z" })).totalSize, 0);
    assert.equal((await list(await as(OTHER), {})).totalSize, 0);
    await assert.rejects(list(agent, { pageToken: "nonsense" }), { name: "RequestMalformedError" });
  },

  async refuse({ agent, as }) {
    await assert.rejects((await as("")).sendMessage(say(note("forbidden"))), /send a token/);
    await assert.rejects((await as(`${TOKEN}x`)).sendMessage(say(note("forbidden"))), /the token is/);
    const reader = await as(READER);
    await assert.rejects(reader.sendMessage(say(note("forbidden"))), /notes\.write is outside the scope of token:reader/);
    await assert.rejects(follow(reader.sendMessageStream(say("Write a note"))), /planner\.do is outside the scope.*measure, stumble/);
    assert.equal(read("notes/forbidden"), "");

    const { id } = expectState(await reader.sendMessage(say("measure")), "COMPLETED");
    const uses = (client) => [
      () => client.cancelTask({ id }),
      () => follow(client.resubscribeTask({ id })),
      () => client.sendMessage(say("more", { taskId: id })),
    ];
    for (const use of [...uses(agent), () => agent.getTask({ id })]) await assert.rejects(use, { name: "TaskNotFoundError" });
    const [cancel, ...others] = uses(reader);
    await assert.rejects(cancel, { name: "TaskNotCancelableError" });
    for (const use of others) await assert.rejects(use, { name: "UnsupportedOperationError" });

    await assert.rejects(agent.sendMessage(say("", { parts: [{ url: `${url}/file` }] })), { name: "ContentTypeNotSupportedError" });
    await assert.rejects(agent.sendMessage(say("measure", {}, { taskPushNotificationConfig: { url } })), { name: "PushNotificationNotSupportedError" });
    await assert.rejects(agent.sendMessage(say("x".repeat(20_000))), { name: "RequestMalformedError", message: /the limit is/ });
  },

  // Over the second binding, these are retries.
  async leaveUnfinished({ agent }) {
    await linger(agent, "begun", { contextId: "killed", messageId: "begun" });
    expectState(await agent.sendMessage(say(note("queued"), { contextId: "killed", messageId: "queued" }, atOnce)), "SUBMITTED");
  },

  async findFailed({ agent }) {
    const contextId = "killed";
    assert.equal((await agent.listTasks(ListTasksRequest.fromJSON({ contextId, status: "TASK_STATE_FAILED" }))).totalSize, 2);
    const retried = await agent.sendMessage(say(note("begun", "1h"), { contextId, messageId: "begun" }));
    assert.equal(callsOf(expectState(retried, "FAILED", /not repeated/))[0], "notes.write ok");
    // This one would run after any that was replayed.
    expectState(await agent.sendMessage(say("measure", { contextId })), "COMPLETED");
    assert.deepEqual([read("notes/begun"), read("notes/queued")], ["x", ""]);
  },

  async doWithoutPlanner({ agent }) {
    await assert.rejects(agent.sendMessage(say("Switch the fan")), { name: "RequestMalformedError", message: /no planner.*light, look, measure, note, stumble/ });
  },
};

for (const [name, Transport] of Object.entries({ rpc: JsonRpcTransportFactory, rest: RestTransportFactory })) {
  const as = (token) => connect(Transport, token);
  for (const scene of chosen) {
    console.log(scene, "over", name);
    await scenes[scene]({ agent: await as(TOKEN), as, name });
  }
}
