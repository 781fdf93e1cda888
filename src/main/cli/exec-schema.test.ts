import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { readOutputSchema } from './exec-schema.ts'

test('a schema is read as people save it, and a faulty one is named with its line', async () => {
  const files = scratch()
  const read = (content) => (files.write('s.json', content), readOutputSchema(files.at('s.json')))
  const saved = `\ufeff{\r\n// Mine\r\n"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"enum": [{"é": 1}]}],\r\n}`
  const { misfit } = await read(Buffer.from(saved, 'utf16le'))
  expect(['[{"é": 1}]', '[2]', 'Sure!'].map(misfit)).toEqual([
    null,
    expect.stringMatching(/^\/0 must be/),
    'it is not JSON',
  ])
  for (const [content, cause] of [
    ['{\n"type": "object"\n"required": []}', /line 3: comma expected/],
    ['{"properties": {\n"n": {\n"type": "int"}}}', /line 3: \/properties\/n\/type must be .*"integer"/],
    ['\n[]', /line 2: a JSON Schema is an object/],
    ['', /line 1: a JSON Schema is an object/],
    ['{"$ref": "#/$defs/gone"}', /s\.json: can't resolve reference/],
  ])
    await expect(read(content)).rejects.toThrow(cause)
})
