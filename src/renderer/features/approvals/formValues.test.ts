import { expect, test } from 'vitest'
import { answerOf, firstEntry, problemWith } from './formValues.ts'

const field = (type, more) => ({ name: type, type, required: false, initial: null, ...more })

test('a field says what is wrong with it', () => {
  expect(problemWith(field('text', { required: true }), ' ')).toBe('Fill this in.')
  expect(problemWith(field('many', { required: true }), [])).toBe('Choose at least one.')
  expect(problemWith(field('integer'), '1.5')).toBe('Enter a whole number.')
  expect(problemWith(field('number'), 'many')).toBe('Enter a number.')
  expect(problemWith(field('number'), '')).toBeNull()
  expect(problemWith(field('boolean', { required: true }), false)).toBeNull()
})

test('the answer has each value in its own type, and leaves out what is empty', () => {
  const fields = [field('text'), field('integer', { initial: 0 }), field('boolean'), field('many', { initial: ['a'] })]
  const answer = answerOf(fields.map((one) => ({ field: one, entry: firstEntry(one) })))
  expect(JSON.parse(answer)).toEqual({ integer: 0, boolean: false, many: ['a'] })
})
