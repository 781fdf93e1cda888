import { expect, test } from 'vitest'
import * as z from 'zod'
import { endOf, parseToml, startOf } from './text.ts'

const Table = z.object({ url: z.string(), tries: z.int().optional() })
const Schema = z.object({
  model: z.string().optional(),
  names: z.array(z.string()).optional(),
  servers: z.record(z.string(), Table).optional(),
})

test.each([
  ['# model = "a"\nnote = """\nmodel = 1\n"""\nmodel = 5', 'line 5: model'],
  ['model = "a"\nnames = [\n"a",\n2,\n]', 'line 2: names.1'],
  ['[servers.a]\nurl = "a"\ntries = 1\n\n[servers."b.c"]\nurl = "b"\ntries = "2"', 'line 7: servers.b.c.tries'],
  ['[servers.a]\nurl = "a"\n[servers.b]\ntries = 1', 'line 3: servers.b.url'],
  ['[servers]\na.url = "a"\na.tries = true', 'line 2: servers.a.tries'],
  ['[servers]\na = { url = "a" }\nb = { url = 1 }', 'line 3: servers.b.url'],
  ['servers.a.url = "a"\nservers.b.url = 1', 'line 2: servers.b.url'],
  ['\n[model]\nname = "a"', 'line 2: model'],
])('a value of the wrong type is named with its line: %j', (text, expected) => {
  expect(() => parseToml('file.toml', text, Schema)).toThrow(`file.toml, ${expected}: `)
})

test('text is cut between characters', () => {
  const cuts = [0, 1, 4, 5, 9].map((bytes) => [startOf('a𠮷é𠮷b', bytes), endOf('a𠮷é𠮷b', bytes)].join())
  expect(cuts).toEqual([',', 'a,b', 'a,b', 'a𠮷,𠮷b', 'a𠮷é,é𠮷b'])
})
