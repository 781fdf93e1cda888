import * as fc from 'fast-check'
import { createElement } from 'react'
import { renderToStaticMarkup } from 'react-dom/server'
import ReactMarkdown from 'react-markdown'
import remarkGfm from 'remark-gfm'
import { expect, test } from 'vitest'
import { piecesOf } from './pieces.ts'

const html = (text) => renderToStaticMarkup(createElement(ReactMarkdown, { remarkPlugins: [remarkGfm] }, text))

function streamed(text, step) {
  let pieces = ['']
  for (let length = step; length < text.length + step; length += step) pieces = piecesOf(text.slice(0, length), pieces)
  return pieces
}

test('a streamed text leaves its finished blocks behind', () => {
  expect(streamed('One.\n\n```\na\n\nb\n```\n\nThree.\n\nFour.\n', 3)).toEqual([
    'One.\n\n',
    '```\na\n\nb\n```\n\nThree.\n\n',
    'Four.\n',
  ])
})

test('a text that was replaced is one piece', () => {
  expect(piecesOf('Other.', ['One.\n\n', 'Two.'])).toEqual(['Other.'])
})

test('the pieces are drawn as the whole text is, however it arrives', async () => {
  const lists = ['- a', '  - b', '1. c', '12. d', '  e', '- f\n\n      g']
  const others = ['text', '# h', '---', '```', '  ```', '> q', 'a|b\n-|-', '<pre>', '[x] [^n]', '[x]: /y', '[^n]: a b']
  const line = fc.tuple(
    fc.constantFrom(...lists, ...lists, ...others),
    fc.constantFrom('\n', '\n\n', '\n\n', '\r\n\r\n'),
  )
  const property = fc.property(
    fc.array(line, { minLength: 5, maxLength: 12 }),
    fc.integer({ min: 1, max: 9 }),
    (lines, step) => {
      const text = lines.flat().join('')
      const pieces = streamed(text, step)
      expect(pieces.join('')).toBe(text)
      expect(pieces.map(html).join('\n')).toBe(html(text))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
