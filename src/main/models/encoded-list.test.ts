import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { EncodedList } from './encoded-list.ts'

test('each list comes out as its JSON, and earlier bytes stay as they were, however the lists grow and part', async () => {
  const change = fc.record({ drop: fc.nat(3), add: fc.array(fc.record({ text: fc.string({ unit: 'binary' }) })) })
  await fc.assert(
    fc.property(fc.array(change), (changes) => {
      const encoded = new EncodedList()
      let list: unknown[] = []
      const sent = changes.map(({ drop, add }) => {
        list = [...list.slice(0, Math.max(0, list.length - drop)), ...add]
        return { list, bytes: encoded.encode(list) }
      })
      for (const each of sent) expect(`[${Buffer.from(each.bytes).toString()}]`).toBe(JSON.stringify(each.list))
    }),
    { seed: 1 },
  )
})
