import { isDeepStrictEqual } from 'node:util'

/** Turns lists into JSON, without the brackets. What a list has in common with the start of the last is not encoded again. */
export class EncodedList {
  /** Each item, with the offset at which its bytes end. */
  readonly #items: { item: unknown; end: number }[] = []
  #bytes = Buffer.alloc(0)

  get #size(): number {
    return this.#items.at(-1)?.end ?? 0
  }

  /** The items must not change afterwards. The bytes never do, since a request may still be sending them. */
  encode(list: readonly unknown[]): Uint8Array {
    const parting = this.#items.findIndex(({ item }, n) => item !== list[n] && !isDeepStrictEqual(item, list[n]))
    if (parting >= 0) {
      this.#items.length = parting
      this.#bytes = this.#bytes.subarray(0, this.#size)
    }
    for (const item of list.slice(this.#items.length)) {
      const start = this.#size
      const text = `${start > 0 ? ',' : ''}${JSON.stringify(item)}`
      const end = start + Buffer.byteLength(text)
      if (end > this.#bytes.length) this.#grow(start, Math.ceil(end * 1.5))
      this.#bytes.write(text, start)
      this.#items.push({ item, end })
    }
    return this.#bytes.subarray(0, this.#size)
  }

  #grow(used: number, capacity: number): void {
    const larger = Buffer.alloc(capacity)
    this.#bytes.copy(larger, 0, 0, used)
    this.#bytes = larger
  }
}
