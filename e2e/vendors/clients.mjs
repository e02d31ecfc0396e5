// node clients.mjs VENDOR URL CASE makes the request of vendors_test.go with that vendor's
// own client, and prints what the client made of the answer.
import { createRequire } from "node:module";

// The packages are installed in .cache, where an import would not find them.
const require = createRequire(new URL("../../.cache/npm/vendors/", import.meta.url));
const [vendor, url, name] = process.argv.slice(2);

const apiKey = "test-key";
const model = "test-model";
const schema = name === "length" ? undefined : { type: "object", properties: { done: { type: "boolean" } }, additionalProperties: false };
const system = "Be brief." + (schema ? `\n\nAnswer with one JSON value and nothing else. It must fit this JSON Schema:\n${JSON.stringify(schema)}` : "");
const tools = [
  { name: "fan__set", description: "Sets the fan.", schema: { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] } },
  { name: "sensor__read", description: "Reads.", schema: { type: "object", properties: {} } },
];
const image = Buffer.from("picture").toString("base64");

async function openai() {
  const { OpenAI } = require("openai");
  const call = (id, name, args) => ({ id, type: "function", function: { name, arguments: args } });
  const stream = new OpenAI({ apiKey, baseURL: url, maxRetries: 0 }).chat.completions.stream({
    model,
    max_completion_tokens: 200,
    temperature: 0.5,
    stream_options: { include_usage: true },
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema } },
    tools: tools.map(({ name, description, schema }) => ({ type: "function", function: { name, description, parameters: schema } })),
    messages: [
      { role: "system", content: system },
      { role: "user", content: "Cool the room." },
      { role: "assistant", content: "Trying.", tool_calls: [call("a", "sensor__read", "{}"), call("b", "fan__set", '{"on":true}')] },
      { role: "tool", tool_call_id: "a", content: "31" },
      { role: "tool", tool_call_id: "b", content: "Error: stuck" },
      { role: "user", content: [{ type: "image_url", image_url: { url: `data:image/png;base64,${image}` } }, { type: "text", text: "See." }] },
    ],
  });
  const { choices: [{ message, finish_reason }], usage } = await stream.finalChatCompletion();
  return {
    text: message.content ?? "",
    calls: message.tool_calls?.map((c) => ({ id: c.id, name: c.function.name, args: JSON.parse(c.function.arguments) })),
    stop: { stop: "done", tool_calls: "tools", length: "length", content_filter: "refused" }[finish_reason],
    input: usage.prompt_tokens,
    output: usage.completion_tokens,
  };
}

async function anthropic() {
  const { Anthropic } = require("@anthropic-ai/sdk");
  const text = (text) => ({ type: "text", text });
  const stream = new Anthropic({ apiKey, baseURL: url, maxRetries: 0 }).messages.stream({
    model,
    system,
    max_tokens: 200,
    output_config: schema && { format: { type: "json_schema", schema } },
    tools: tools.map(({ name, description, schema }) => ({ name, description, input_schema: schema })),
    messages: [
      { role: "user", content: [text("Cool the room.")] },
      {
        role: "assistant",
        content: [
          text("Trying."),
          { type: "tool_use", id: "a", name: "sensor__read", input: {} },
          { type: "tool_use", id: "b", name: "fan__set", input: { on: true } },
        ],
      },
      {
        role: "user",
        content: [
          { type: "tool_result", tool_use_id: "a", content: "31" },
          { type: "tool_result", tool_use_id: "b", content: "stuck", is_error: true },
          { type: "image", source: { type: "base64", media_type: "image/png", data: image } },
          text("See."),
        ],
      },
    ],
  });
  const { content, stop_reason, usage } = await stream.finalMessage();
  return {
    text: content.map((block) => block.text ?? "").join(""),
    calls: content.filter((block) => block.type === "tool_use").map(({ id, name, input }) => ({ id, name, args: input })),
    stop: { end_turn: "done", tool_use: "tools", max_tokens: "length", refusal: "refused" }[stop_reason],
    input: usage.input_tokens + (usage.cache_read_input_tokens ?? 0),
    output: usage.output_tokens,
  };
}

async function gemini() {
  const g = require("@google/genai");
  const client = new g.GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: url } });
  const stream = await client.models.generateContentStream({
    model,
    contents: [
      g.createUserContent("Cool the room."),
      g.createModelContent([
        "Trying.",
        { functionCall: { id: "a", name: "sensor__read", args: {} }, thoughtSignature: "c2ln" },
        { functionCall: { id: "b", name: "fan__set", args: { on: true } } },
      ]),
      g.createUserContent([
        g.createPartFromFunctionResponse("a", "sensor__read", { output: "31" }),
        g.createPartFromFunctionResponse("b", "fan__set", { error: "stuck" }),
      ]),
      g.createUserContent([g.createPartFromBase64(image, "image/png"), "See."]),
    ],
    config: {
      systemInstruction: system,
      maxOutputTokens: 200,
      temperature: 0.5,
      responseMimeType: schema && "application/json",
      responseJsonSchema: schema,
      tools: [{ functionDeclarations: tools.map(({ name, description, schema }) => ({ name, description, parametersJsonSchema: schema })) }],
    },
  });
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  const { candidates: [{ finishReason }], usageMetadata: usage } = chunks.at(-1);
  const calls = chunks.flatMap((chunk) => chunk.functionCalls ?? []);
  return {
    text: chunks.map((chunk) => chunk.text ?? "").join(""),
    calls,
    stop: { STOP: calls.length > 0 ? "tools" : "done", MAX_TOKENS: "length", SAFETY: "refused" }[finishReason],
    input: usage.promptTokenCount,
    output: usage.totalTokenCount - usage.promptTokenCount,
  };
}

console.log(JSON.stringify(await { openai, anthropic, gemini }[vendor]().catch((error) => ({ error: error.message }))));
