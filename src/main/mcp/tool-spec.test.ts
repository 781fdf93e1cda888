import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parametersOf, toolName } from './tool-spec.ts'

test('every pair of server and tool has a name of its own that the APIs accept', async () => {
  const part = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '_', '.', 'é'), maxLength: 4 }),
    fc.string({ minLength: 70 }),
  )
  const pairs = fc.uniqueArray(fc.tuple(part, part), { selector: JSON.stringify, minLength: 100 })
  await fc.assert(
    fc.property(pairs, (all) => {
      const names = all.map(([server, tool]) => toolName(server, tool))
      expect(names.filter((name) => !/^mcp__[\w-]{1,59}$/.test(name))).toEqual([])
      expect(new Set(names).size).toBe(all.length)
    }),
    { seed: 1, numRuns: 10 },
  )
  expect(toolName('context7', 'query-docs')).toBe('mcp__context7__query-docs')
})

test('a schema gets a plain object at its root, and items for every array', () => {
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    oneOf: [{ properties: { pair: { type: 'array', items: [{ type: 'string' }, { type: 'array' }] } } }],
    properties: { required: { type: ['array', 'null'], required: true }, $schema: { type: 'string' } },
    required: ['required'],
  }
  expect(parametersOf(schema)).toEqual({
    type: 'object',
    properties: {
      pair: { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'array', items: {} }] } },
      required: { type: ['array', 'null'], items: {} },
      $schema: { type: 'string' },
    },
    required: ['required'],
  })
  expect(parametersOf({})).toEqual({ type: 'object', properties: {} })
})
