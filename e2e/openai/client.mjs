// Calls a gateway through the official client, and prints what it saw as JSON.
// Usage: node client.mjs models|plain|stream MODEL TEXT
import OpenAI from "openai";

const [verb, model, content] = process.argv.slice(2);
const request = { model, messages: content ? [{ role: "user", content }] : [] };
const seen = { requests: 0 };

// The address and the key come from the environment. The retries are the client's
// own; there are more than its usual two so that a slow restart fails no test.
const client = new OpenAI({
  maxRetries: 6,
  fetch: (...args) => {
    seen.requests++;
    return fetch(...args);
  },
});

function note(completion) {
  seen.text = completion.choices[0].message.content;
  seen.finish = completion.choices[0].finish_reason;
  seen.tokens = completion.usage.total_tokens;
}

const verbs = {
  async models() {
    const page = await client.models.list();
    seen.models = page.data.map(({ id }) => id);
  },
  async plain() {
    note(await client.chat.completions.create(request));
  },
  async stream() {
    const stream = client.chat.completions.stream({ ...request, stream_options: { include_usage: true } });
    note(await stream.finalChatCompletion());
  },
};

try {
  await verbs[verb]();
} catch (error) {
  if (!(error instanceof OpenAI.APIError)) throw error;
  seen.error = error.constructor.name;
  seen.code = error.code;
}
console.log(JSON.stringify(seen));
