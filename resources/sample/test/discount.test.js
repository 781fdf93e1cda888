import assert from 'node:assert/strict'
import { test } from 'node:test'
import { discounted } from '../src/discount.js'

await test('a discount takes off its percentage', () => {
  assert.equal(discounted(2000, 25), 1500)
})

await test('half a cent rounds up', () => {
  assert.equal(discounted(1005, 10), 905)
})

await test('less than half a cent rounds down', () => {
  assert.equal(discounted(1009, 10), 908)
})

await test('more than 100 percent is refused', () => {
  assert.throws(() => discounted(1000, 101), RangeError)
})
