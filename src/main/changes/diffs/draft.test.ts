import { expect, test } from 'vitest'
import { draftMessage } from './draft.ts'

test('the title is the subject, and the prose of the answer is the body', () => {
  const answer = `## Summary\n\nI fixed **the sum** in [\`a_b.ts\`](src/a_b.ts), where \`a * b * c\` and __init__ overflowed for the largest of carts.\n\n* one\n* two\n\n\`\`\`sh\nnpm test\n\`\`\`\n\n| a | b |\n\nShall I go on?`
  expect(draftMessage('fix the `total`.\nIt is wrong.', answer, [])).toBe(
    'Fix the total\n\nI fixed the sum in a_b.ts, where a * b * c and __init__ overflowed for\nthe largest of carts.\n\n- one\n- two',
  )
})

test('without a title the files are named', () => {
  expect(draftMessage('', 'Done.', ['src/a.ts', 'b.ts'])).toBe('Update a.ts and b.ts')
  expect(draftMessage('...', '', ['a', 'b', 'c'])).toBe('Update 3 files')
})

test.for(['word '.repeat(40), '😀'.repeat(80)])('a long title is cut to 72 characters', (title) => {
  const subject = draftMessage(title, '', [])
  expect(subject.length).toBeLessThanOrEqual(72)
  expect(subject).toMatch(/(word|😀)…$/u)
})
