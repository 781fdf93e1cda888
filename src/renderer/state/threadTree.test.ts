import { expect, test } from 'vitest'
import { rowsOf, treeOf } from './threadTree.ts'

const thread = (id, more = {}) => ({ id, parent: null, contestId: null, worktree: null, ...more })
const attempt = (id, more = {}) => thread(id, { contestId: 'contest', worktree: { branch: `try-${id}` }, ...more })
const outline = (threads, folded = {}) =>
  rowsOf(treeOf(threads), folded).map(
    ({ node, depth }) => `${' '.repeat(depth)}${node.id}${node.attempt ? `#${node.attempt}` : ''}`,
  )

test('pinned threads lead, children nest in the order they began, and a child without its parent is still listed', () => {
  const threads = [
    thread('grandchild', { parent: { id: 'first' } }),
    thread('second', { parent: { id: 'parent', number: 2 } }),
    thread('first', { parent: { id: 'parent', number: 1 } }),
    thread('parent'),
    thread('orphan', { parent: { id: 'unloaded' } }),
    thread('archived', { archived: true, pinned: true }),
    thread('pinned', { pinned: true }),
  ]
  expect(outline(threads)).toEqual(['pinned', 'parent', ' first', '  grandchild', ' second', 'orphan'])
  expect(outline(threads, { parent: true })).toEqual(['pinned', 'parent', 'orphan'])
})

test('attempts keep their numbers under their contest, and the last one left is an ordinary thread', () => {
  const archived = { archived: true }
  expect(outline([attempt('c'), thread('other'), attempt('a'), attempt('b', archived)])).toEqual([
    'contest',
    ' a#1',
    ' c#3',
    'other',
  ])
  expect(outline([attempt('c'), attempt('a', archived), attempt('b', archived)])).toEqual(['c'])
})
