import { expect, test } from 'vitest'
import { itemsOf, rowsOf } from './rows.ts'

const turns = (...statuses) => statuses.map((status, index) => ({ id: `t${index}`, status, startedAt: index }))
const items = (...turnIds) => turnIds.map((turnId, index) => ({ id: `i${index}`, turnId, body: {} }))
const names = (rows) =>
  rows.map((row) => (row.kind === 'item' ? row.item.id : `${row.turn.status}${row.latest ? '!' : ''}`))

test('each turn ends with a row, and only the last is the latest', () => {
  const rows = rowsOf(items('t0', 't0', 't1', 't2'), turns('stopped', 'completed', 'failed'))
  expect(names(rows)).toEqual(['i0', 'i1', 'stopped', 'i2', 'completed', 'i3', 'failed!'])
})

test('a turn that failed before its first item still gets its row', () => {
  expect(names(rowsOf(items('t0'), turns('failed', 'failed')))).toEqual(['i0', 'failed', 'failed!'])
})

test('a late item of an earlier turn repeats no ending', () => {
  const rows = rowsOf(items('t0', 't1', 't0'), turns('stopped', 'running'))
  expect(names(rows)).toEqual(['i0', 'stopped', 'i1', 'i2', 'running!'])
})

test('reads and searches share a row, but not with a failure or a command outside the sandbox', () => {
  const read = { body: { type: 'exploration', action: 'read', subject: 'a' } }
  const ls = (more) => ({ body: { type: 'command_execution', command: 'ls', sandboxed: true, exitCode: 0, ...more } })
  const silence = { body: { type: 'reasoning', text: '' } }
  const steps = [
    read,
    silence,
    ls(),
    ls({ exitCode: 2 }),
    read,
    { ...read, status: 'failed' },
    ls({ sandboxed: false }),
  ]
  const rows = rowsOf(
    steps.map((step, id) => ({ id, turnId: 't0', status: 'completed', ...step })),
    [],
  )
  expect(rows.map((row) => itemsOf(row).map(({ id }) => id))).toEqual([[0, 2], [3], [4], [5], [6]])
})
