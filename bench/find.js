// Times finding a file by name, as the composer's @ does. Usage: node bench/find.js [FILES]
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { findByName } from '../src/main/code/file-finder.ts'

const FILES = Number(process.argv[2] ?? 100_000)
const WORDS = ['user', 'order', 'profile', 'invoice', 'session', 'report', 'search', 'theme', 'upload', 'token', 'cart']
const TYPED = ['invoicereport', 'src/cart', 'theme 4242']

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'warrant-bench-')))
const folder = join(base, 'project')
const walk = { folder, cwd: folder, warrantHome: new WarrantHome({ HOME: base }) }
const word = (n) => WORDS[Math.floor(n) % WORDS.length]

try {
  for (let n = 0; n < FILES; n++) {
    const inside = join(folder, `package-${Math.floor(n / 1000)}`, 'src', word(n / 100))
    if (n % 100 === 0) fs.mkdirSync(inside, { recursive: true })
    fs.writeFileSync(join(inside, `${word(n)}-${word(n / 11)}-${n}.ts`), '')
  }
  const pauses = monitorEventLoopDelay({ resolution: 1 })
  pauses.enable()
  const times = []
  for (const query of ['', ...TYPED.flatMap((text) => Array.from(text, (_, at) => text.slice(0, at + 1)))]) {
    const start = performance.now()
    if ((await findByName(walk, query)).length === 0) throw new Error(`Nothing matches ${query}.`)
    times.push(performance.now() - start)
  }
  const [first, ...later] = times
  later.sort((a, b) => a - b)
  console.log(`${FILES} files`)
  console.log(`first query, with the listing   ${first.toFixed(0)} ms`)
  console.log(`a keystroke, median and worst   ${later[later.length >> 1].toFixed(0)}, ${later.at(-1).toFixed(0)} ms`)
  console.log(`longest pause of the event loop ${(pauses.max / 1e6).toFixed(0)} ms`)
  console.log(`memory                          ${(process.memoryUsage().rss / 2 ** 20).toFixed(0)} MB`)
} finally {
  fs.rmSync(base, { recursive: true })
}
