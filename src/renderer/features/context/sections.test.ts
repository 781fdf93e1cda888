import { expect, test } from 'vitest'
import { sectionsOf, stretchesOf } from './sections.ts'

const parts = ['permissions', 'history', 'history', 'permissions'].map((section) => ({ section, tokens: 10 }))

test('a section gathers its parts from all over the request, and each keeps its place', () => {
  expect(sectionsOf(parts).map((group) => [group.section, group.parts.map(({ place }) => place)])).toEqual([
    ['permissions', [0, 3]],
    ['history', [1, 2]],
  ])
})

test('stretches keep the order of the request', () => {
  expect(stretchesOf(parts)).toEqual([
    { section: 'permissions', tokens: 10 },
    { section: 'history', tokens: 20 },
    { section: 'permissions', tokens: 10 },
  ])
})
