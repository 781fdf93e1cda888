import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { folderWith, update } from './folder.test.fixture.ts'
import { locate } from './locate.ts'
import { TextFile } from './text-file.ts'

describe('placing chunks', () => {
  test.each([
    ['needs no "@@" before the first chunk', 'a\nb\n', '-b\n+B', 'a\nB\n'],
    ['keeps context whose spaces differ', ' a\t\nb\n', '@@\n a\n-b\n+B', ' a\t\nB\n'],
    ['folds dashes, quotes and spaces', 'say "a - b"\nb\n', '@@\n say\u00a0“a — b”\n-b\n+B', 'say "a - b"\nB\n'],
    ['matches accents however they are composed', 'e\xcc\x81\nb\n', '@@\n é\n-b', 'e\xcc\x81\n'],
    ['prefers an exact match to loose ones', ' b\nb \nb\n', '@@\n-b\n+B', ' b\nb \nB\n'],
    ['prefers a trailing difference to a leading one', ' b\nb \n', '@@\n-b\n+B', ' b\nB\n'],
    ['takes an empty line as context', 'a\nb\na\n\nb\n', '@@\n a\n\n-b\n+B', 'a\nb\na\n\nB\n'],
    ['lets a final empty line tell twins apart', 'b\nb\n\n', '@@\n-b\n+B\n', 'b\nB\n\n'],
    ['retries without final blank lines', 'a\nb\n', '@@\n-b\n+B\n \n', 'a\nB\n'],
    ['writes an imagined blank line that additions follow', 'a\n', '@@\n a\n \n+b', 'a\n\nb\n'],
    ['adds right after an anchor', 'f:\n x\n\ng:\n', '@@ f:\n+ new\n', 'f:\n new\n x\n\ng:\n'],
    ['takes the first match after an anchor', 'b\ntop\nb\nb\n', '@@ top\n-b\n+B', 'b\ntop\nB\nb\n'],
    ['follows stacked anchors', 'A\n f\nb\nC\nb\n f\nb\n', '@@ C\n@@ f\n-b\n+B', 'A\n f\nb\nC\nb\n f\nB\n'],
    ['lets two chunks name one anchor', 'f\na\nb\n', '@@ f\n-a\n+A\n@@ f\n-b\n+B', 'f\nA\nB\n'],
    ['lets a chunk repeat its anchor', 'f\nb\ng\nb\n', '@@ g\n g\n-b\n+B', 'f\nb\ng\nB\n'],
    ['takes the start of a line for its anchor', 'b\ndef run(x):\nb\n', '@@ def run\n-b\n+B', 'b\ndef run(x):\nB\n'],
    ['prefers an anchor that ends with a word', 'go_on()\nb\ngo()\nb\n', '@@ go @@\n-b\n+B', 'go_on()\nb\ngo()\nB\n'],
    ['takes the middle of a line for its anchor', 'b\npub fn f()\nb\n', '@@ fn f\n-b\n+B', 'b\npub fn f()\nB\n'],
    ['lets a chunk spell out its partial anchor', 'b\nf(x)\nb\n', '@@ f(\n f(x)\n-b\n+B', 'b\nf(x)\nB\n'],
    ['lets a chunk settle a partial anchor', 'f(1)\na\nf(2)\nb\n', '@@ f\n-b\n+B', 'f(1)\na\nf(2)\nB\n'],
    ['pins a chunk to the end', 'b\nb\n', '@@\n-b\n+B\n*** End of File', 'b\nB\n'],
    ['appends at the end', 'a\n', '@@\n+z\n*** End of File', 'a\nz\n'],
    ['fills an empty file', '', '@@\n+a', 'a\n'],
    ['settles twins by the chunk before', 'b\nm\nb\n', '@@\n-m\n+M\n@@\n-b\n+B', 'b\nM\nB\n'],
    ['settles twins by the chunk after', 'b\nm\nb\n', '@@\n-b\n+B\n@@\n-m\n+M', 'B\nM\nb\n'],
    ['settles twins by the anchor after', 'b\nm\nb\nc\n', '@@\n-b\n+B\n@@ m\n-c\n+C', 'B\nm\nb\nC\n'],
  ])('%s', async (_, f, chunks, after) => {
    expect(await folderWith({ f }).apply(update('f', chunks))).toEqual({ f: after })
  })

  test.each([
    ['twins', 'b\nx\nb\n', '@@\n-b\n+B', /Chunk 1 of f fits more than one place, such as lines 1 and 3/],
    ['twins that overlap', 'b\nb\nb\n', '@@\n b\n-b', /lines 1 and 2/],
    ['loose twins', ' b\n\tb\n', '@@\n-b', /more than one place/],
    ['two chunks for three places', 'b\nb\nb\n', '@@\n-b\n+1\n@@\n-b\n+2', /more than one place/],
    ['additions that do not say where', 'a\n', '@@\n+z', /does not say where.*End of File/],
    ['a missing anchor', 'def run(x):\nb\n', '@@ def ran\n-b', /anchor that was not found[^]*1\| def run\(x\):/],
    ['twins under a partial anchor that fits both', 'f(1)\nb\nf(2)\nb\n', '@@ f\n-b', /lines 2 and 4/],
    ['chunks out of order', 'a\nb\n', '@@\n-b\n@@\n-a', /Chunk 2 of f .*fits at line 1, but must come after line 2/],
    ['a pinned chunk that is not last', 'b\nc\n', '@@\n-b\n*** End of File', /pins it to the end[^]*2\| c/],
    ['the removal of a blank line that is not there', 'a\nb\n', '@@\n a\n-', /does not match/],
    ['a chunk longer than the file', 'first\n', '@@\n first\n-second', /the file ends before that/],
    ['a file with old Mac endings', 'a\rb\r', '@@\n-b', /lone CR/],
    ['context in an empty file', '', '@@\n-b', /The file is empty/],
  ])('refuses %s', async (_, f, chunks, message) => {
    expect(await folderWith({ f }).refusalOf(update('f', chunks))).toMatch(message)
  })

  test('places chunks only where trying every arrangement finds exactly one', async () => {
    const lines = (maxLength) => fc.array(fc.constantFrom('a', 'b'), { minLength: 1, maxLength })
    const arrangements = (file, [pattern, ...rest], from) => {
      if (!pattern) return [[]]
      return [...file.keys()]
        .filter((start) => start >= from && pattern.every((line, at) => file[start + at] === line))
        .flatMap((start) => arrangements(file, rest, start + pattern.length).map((later) => [start, ...later]))
    }
    const agrees = fc.property(lines(12), fc.array(lines(4), { minLength: 1, maxLength: 3 }), (file, patterns) => {
      const chunks = patterns.map((pattern) => ({
        anchors: [],
        lines: [{ sign: '+', text: 'new' }, ...pattern.map((text) => ({ sign: ' ', text }))],
        atEnd: false,
      }))
      const place = () => locate(new TextFile(Buffer.from(file.join('\n'))), chunks, 'f').map(({ start }) => start)
      const possible = arrangements(file, patterns, 0)
      if (possible.length === 1) expect(place()).toEqual(possible[0])
      else expect(place).toThrow(possible.length === 0 ? 'does not match' : 'more than one place')
    })
    await fc.assert(agrees, { seed: 5, numRuns: 3000 })
  })

  test('places thousands of loosely matching chunks in a long, repetitive file', async () => {
    const block = (last) => `${'x\n'.repeat(39)}${last}\n`
    const folder = folderWith({ f: block('  b').repeat(5000) })
    const { f } = await folder.apply(update('f', '@@\n x\n-b\n+B\n\n'.repeat(5000)))
    expect(f === block('B').repeat(5000)).toBe(true)
  })
})

describe('a chunk that does not match', () => {
  const filler = Array.from({ length: 50 }, (_, index) => `step(${index})\n}\n`).join('')
  const f = `${filler}function total(items) {\n  return sum(items) * rate\n}\n${filler}`

  test('is answered with the line that differs and its numbered neighbours', async () => {
    const chunks = '@@\n function total(items) {\n-  return sum(items)\n }'
    expect(await folderWith({ f }).refusalOf(update('f', chunks))).toMatch(
      /expects:\n {2}return sum\(items\)\nbut line 102 is:\n {2}return sum\(items\) \* rate\n[^]*101\| function total/,
    )
  })

  test('is answered with the most similar line when only punctuation is equal', async () => {
    const chunks = '@@\n-  return sum(item) * rates\n }'
    expect(await folderWith({ f }).refusalOf(update('f', chunks))).toContain('but line 102 is')
  })

  test('is answered briefly, however long the lines', async () => {
    const message = await folderWith({ f: `${'x'.repeat(1e6)}\n` }).refusalOf(update('f', `-${'y'.repeat(1e6)}`))
    expect(message.length).toBeLessThan(2000)
  })
})
