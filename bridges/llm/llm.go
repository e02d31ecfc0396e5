// Package llm is one small interface over the OpenAI-compatible, Anthropic and
// Gemini APIs: tool calls, images, streaming, usage, retries and fallback models.
//
// Each wire format is in the files named after it, and knows nothing of HTTP
// connections, keys or retries.
package llm

import (
	"context"
	"encoding/json"
)

// Model answers requests. It is safe for concurrent use.
type Model interface {
	// Complete returns the model's next message. Its error is an [*Error], or the
	// context's own.
	//
	// onText, which may be nil, gets the reply's text as it arrives. Once it has had
	// any, a failure is final: another attempt would say it again, or say something else.
	Complete(ctx context.Context, r Request, onText func(string)) (Reply, error)
}

// Request is a conversation so far.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// Schema, if set, asks for an answer in JSON of this JSON Schema. Not every
	// model keeps to it, so check the answer.
	Schema json.RawMessage
	// MaxTokens bounds the reply. Zero leaves that to the provider, or is 8192 for Anthropic.
	MaxTokens int
	// Temperature is left out for Anthropic, whose API has none, and for a model that refuses it.
	Temperature *float64
}

// Role is who wrote a message.
type Role int

// The roles.
const (
	User Role = iota
	Assistant
)

// Message is one turn. Only a user's has Images and Results, and only an
// assistant's has Calls.
type Message struct {
	Role   Role
	Text   string
	Images []Image
	Calls  []Call
	// Results answers each call of the message before.
	Results []Result
}

// Image is an encoded picture.
type Image struct {
	MIME string
	Data []byte
}

// Tool is something that the model may call.
type Tool struct {
	// Name may be any text. It is changed to what providers take, and back.
	Name, Description string
	// Params is the JSON Schema of an object. Empty means no parameters.
	Params json.RawMessage
}

// Call is the model's wish to use a tool.
type Call struct {
	// ID is never empty in a reply, and is that of no other call in the conversation.
	// Name may be that of no tool.
	ID, Name string
	// Args is as the model sent it, and may be invalid JSON. None at all is {}.
	Args json.RawMessage
	// Signature is the reasoning behind the call, in a form that its provider wants
	// back unchanged. No other provider is sent it.
	Signature string
}

// Result is what a call gave.
type Result struct {
	CallID, Name, Text string
	Failed             bool
}

// Stop is why a reply ended.
type Stop int

// The reasons.
const (
	// Done means that the model has said all.
	Done Stop = iota
	// ToolUse means that it waits for the results of its calls.
	ToolUse
	// Length means that it reached the token limit. Its last call may be incomplete.
	Length
	// Refused means that the model, or a filter of its provider, declined.
	Refused
)

// Reply is the model's message, without its private reasoning.
type Reply struct {
	Message
	Stop  Stop
	Usage Usage
	// Model is the PROVIDER/NAME that answered, which may be a fallback.
	Model string
}

// Usage counts tokens. Input includes cached ones, and Output those of reasoning.
type Usage struct {
	Input, Output int
	// Estimated is true if the server gave no count.
	Estimated bool
}
