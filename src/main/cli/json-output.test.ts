import { expect, test } from 'vitest'
import { itemEvent } from './json-output.ts'
import { progressOf } from './text-output.ts'

test("a call of an MCP tool is printed in Codex's shape, and as a line", () => {
  const body = {
    type: 'mcp_tool_call',
    server: 'docs',
    tool: 'find',
    arguments: '{\n  "q": 1\n}',
    result: 'Found.\nMore.',
  }
  const as = (status) => ({ id: 'i', status, body: { ...body, outcomeUnknown: status === 'interrupted' } })
  expect(['in_progress', 'completed', 'interrupted'].map((status) => itemEvent(as(status)).item)).toMatchObject([
    { server: 'docs', tool: 'find', arguments: { q: 1 }, status: 'in_progress', result: null, error: null },
    { status: 'completed', result: { content: [{ type: 'text', text: body.result }] } },
    { status: 'failed', error: { message: body.result }, outcome_unknown: true },
  ])
  expect(['in_progress', 'completed'].map((status) => progressOf(as(status)))).toEqual([
    'call docs.find { "q": 1 }',
    '  completed: docs.find Found.',
  ])
})
