import { expect, test } from 'vitest'
import { badgeCount, newsBetween, standingOf } from './attention.ts'

const thread = (id, more = {}) => ({
  id,
  state: 'completed',
  parent: null,
  contestId: null,
  worktree: null,
  unread: false,
  archived: false,
  ...more,
})
const present = (threads, ...asking) => ({
  threads,
  approvals: asking.map((id) => ({ itemId: `ask-${id}`, threadId: id })),
})
const ids = (list) => list.map(({ id }) => id)
const running = { state: 'running' }
const childOf = (id) => ({ parent: { id, role: 'writer' } })

test('each thread stands in one part of the overview, and a child only when it asks', () => {
  const threads = [
    thread('asks', running),
    thread('parent', running),
    thread('asking child', { ...running, ...childOf('parent') }),
    thread('finished child', { unread: true, ...childOf('parent') }),
    thread('paused', { state: 'paused' }),
    thread('failed', { state: 'failed', unread: true }),
    thread('unseen', { unread: true }),
    thread('unmerged', { worktree: { landed: null } }),
    thread('merged', { worktree: { landed: 'merge' } }),
    thread('archived', { unread: true, archived: true }),
    thread('first', { contestId: 'contest', unread: true }),
    thread('second', { contestId: 'contest', ...running }),
  ]
  const now = present(threads, 'asking child', 'asks')
  const standing = standingOf(now)
  expect(ids(standing.needsYou)).toEqual(['asking child', 'asks', 'paused', 'failed'])
  expect(ids(standing.running)).toEqual(['parent', 'contest'])
  expect(ids(standing.ready)).toEqual(['unseen', 'unmerged'])
  expect(badgeCount(now)).toBe(4)
})

test('a question and an ending are news once, but not a child’s ending or a stop', () => {
  const before = present([
    thread('a', running),
    thread('b', running),
    thread('c', { ...running, ...childOf('d') }),
    thread('d', running),
  ])
  const now = present(
    [thread('a'), thread('b', { state: 'stopped' }), thread('c', childOf('d')), thread('d', running)],
    'd',
  )
  expect(newsBetween(before, now).map((news) => [news.kind, news.thread.id])).toEqual([
    ['asks', 'd'],
    ['ended', 'a'],
  ])
  expect(newsBetween(now, now)).toEqual([])
})

test('a best of N is news, and counts once, when its last attempt ends', () => {
  const after = (ended) =>
    present(
      ['a', 'b'].map((id, index) =>
        thread(id, { contestId: 'contest', ...(index < ended ? { unread: true } : running) }),
      ),
    )
  expect([newsBetween(after(0), after(1)), badgeCount(after(1))]).toEqual([[], 0])
  expect([newsBetween(after(1), after(2)).map(({ kind }) => kind), badgeCount(after(2))]).toEqual([
    ['contest-ended'],
    1,
  ])
})
