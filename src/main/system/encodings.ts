import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'

/** For editing a file in place, where every other byte must stay. To read text, use `textOf`. */
interface Encoding {
  mark: Buffer
  /** Bytes to a code unit. */
  width: number
  encode(text: string): Buffer
  decode(bytes: Buffer): string
}

const UNMARKED: Encoding = {
  mark: Buffer.alloc(0),
  width: 1,
  encode: (text) => Buffer.from(text),
  decode: (bytes) => bytes.toString(),
}

const MARKED = {
  'utf-8': { ...UNMARKED, mark: Buffer.of(0xef, 0xbb, 0xbf) },
  'utf-16le': {
    mark: Buffer.of(0xff, 0xfe),
    width: 2,
    encode: (text) => Buffer.from(text, 'utf16le'),
    decode: (bytes) => bytes.toString('utf16le'),
  },
  'utf-16be': {
    mark: Buffer.of(0xfe, 0xff),
    width: 2,
    encode: (text) => Buffer.from(text, 'utf16le').swap16(),
    decode: (bytes) => Buffer.from(bytes).swap16().toString('utf16le'),
  },
} satisfies Record<string, Encoding>

export function encodingOf(bytes: Buffer): Encoding {
  const name = getBOMEncoding(bytes)
  return name ? MARKED[name] : UNMARKED
}
