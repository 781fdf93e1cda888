import { expect, test } from 'vitest'
import { complaint } from './complaints.ts'

const server = { baseUrl: 'http://127.0.0.1/v1', key: null, api: 'responses', extras: { secrets: [] } }

test.for([
  ['overflow', 400, { code: 'context_length_exceeded', message: 'Too long.' }, {}],
  ['overflow', 400, { type: 'exceed_context_size_error', message: 'No.', n_ctx: 4096 }, { windowTokens: 4096 }],
  ['overflow', 400, { message: 'prompt is too long: 210000 tokens > 200000 maximum' }, { windowTokens: 200_000 }],
  ['overflow', 400, { code: 'invalid_prompt', message: 'The maximum context length is 8192.' }, { windowTokens: 8192 }],
  ['quota', 429, { code: 'insufficient_quota', message: 'Spent.' }, {}],
  ['quota', 429, { code: 'project_spend_limit_exceeded', message: 'Spent.' }, {}],
  ['quota', 402, { code: 402, message: 'No credit.' }, {}],
  ['quota', 400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }, {}],
  ['rate', 429, { code: 'rate_limit_exceeded', message: 'Try again in 1m2.5s.' }, { retryAfterMs: 62_500 }],
  ['rate', 429, { type: 'rate_limit_error', message: 'Please retry after 7 seconds.' }, { retryAfterMs: 7000 }],
  ['rate', 429, { code: 'slow_down', message: 'Please try again in 20ms.' }, { retryAfterMs: 20 }],
  ['authentication', 401, { type: 'authentication_error', message: 'No.' }, {}],
  ['transient', 529, { type: 'overloaded_error', message: 'Busy.' }, { retryAfterMs: undefined }],
  ['transient', 503, { code: 'server_is_overloaded', message: 'Busy.' }, {}],
  ['transient', 500, { message: 'The runner stopped.' }, {}],
  ['history', 400, { code: 'invalid_encrypted_content', message: 'No.' }, {}],
  ['history', 404, { message: "Item with id 'rs_1' not found." }, {}],
  ['history', 400, { message: 'messages.1.content.0: Invalid `signature` in `thinking` block' }, {}],
  ['history', 500, { type: 'server_error', message: 'image input is not supported' }, {}],
  ['invalid', 400, { type: 'invalid_request_error', message: 'Unknown parameter.' }, {}],
  ['refused', 400, { code: 'cyber_policy', message: 'Flagged.' }, {}],
  ['refused', 404, { type: 'not_found_error', message: 'model: nope' }, {}],
])('%s is read from a %i and from inside a stream: %j', ([kind, status, error, details]) => {
  const expected = { kind, message: expect.stringContaining(error.message), ...details }
  expect(complaint({ error }, server, { status, headers: new Headers() })).toMatchObject(expected)
  expect(complaint(error, server)).toMatchObject(expected)
})
