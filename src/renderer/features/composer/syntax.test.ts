import { expect, test } from 'vitest'
import { fenced, matching, mentionOf, slashIn, triggerAt } from './syntax.ts'

const typed = (text) => triggerAt(text, text.length)

test('a mention begins a word, and holds spaces once it is quoted', () => {
  expect(typed('see @src/pri')).toEqual({ sign: '@', query: 'src/pri', start: 4, end: 12 })
  expect(typed('@"my not')).toMatchObject({ query: 'my not', start: 0 })
  expect(triggerAt('see @a and more', 6)).toMatchObject({ query: 'a' })
  for (const text of ['me@example.org', '@a ', '@"my notes.md"', `@${'a'.repeat(300)}`]) expect(typed(text)).toBeNull()
  expect(['a/b.ts', 'my notes.md', 'a"b'].map(mentionOf)).toEqual(['@a/b.ts', '@"my notes.md"', '@"a\\"b"'])
})

test('a command starts the message, and a path is not one', () => {
  expect(typed('/com')).toMatchObject({ sign: '/', query: 'com' })
  expect([typed('/etc/hosts'), typed('see /com'), triggerAt('/etc/hosts', 1)]).toEqual([null, null, null])
  expect(slashIn('/plan the\nexport')).toEqual({ name: 'plan', rest: 'the\nexport' })
  expect(slashIn('/plan/notes.md is old')).toBeNull()
  const entries = ['docs:plan-release', 'combine', 'plan'].map((name) => ({ name }))
  expect(matching(entries, 'PL')).toEqual([{ name: 'plan' }, { name: 'docs:plan-release' }])
  expect(matching(entries, 'bin')).toEqual([])
})

test('a fence is longer than any inside it', () => {
  expect(fenced('a\n')).toBe('```\na\n```')
  expect(fenced('````\nb')).toBe('`````\n````\nb\n`````')
})
