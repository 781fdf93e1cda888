import { expect, test } from 'vitest'
import { rowsOf } from './rows.ts'

const turns = (...statuses) => statuses.map((status, index) => ({ id: `t${index}`, status, startedAt: index }))
const items = (...turnIds) => turnIds.map((turnId, index) => ({ id: `i${index}`, turnId }))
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
