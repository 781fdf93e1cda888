// Times snapshots of a large repository beside `git status`. Usage: npm run bench:snapshots [-- FILES]
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { SnapshotRepositories } from '../src/main/changes/snapshots/snapshot-repositories.ts'

const FILES = Number(process.argv[2] ?? 50_000)
const ROUNDS = 15
const TARGET = 1.5
/** Git rereads the files that changed in the second when it wrote its index, which would flatter the snapshots. */
const SETTLE_MS = 2100

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'warrant-bench-')))
const root = join(base, 'project')
const environment = { PATH: process.env.PATH, HOME: base, WARRANT_HOME: join(base, 'warrant') }
const snapshotRepositories = new SnapshotRepositories(new WarrantHome(environment), environment)

const git = (...args) => promisify(execFile)('git', args, { cwd: root, env: environment })
const folderOf = (n) => join(root, `package-${Math.floor(n / 1000)}`, `module-${Math.floor(n / 20)}`)
const fileOf = (n) => join(folderOf(n), `file-${n}.js`)
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1]
const print = (label, ms) => console.log(`${label.padEnd(36)}${ms.toFixed(2).padStart(10)} ms`)

async function time(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function createRepository() {
  for (let n = 0; n < FILES; n++) {
    if (n % 20 === 0) fs.mkdirSync(folderOf(n), { recursive: true })
    fs.writeFileSync(fileOf(n), `export const value = ${n}\n`.repeat(20))
  }
  fs.mkdirSync(join(root, 'node_modules'))
  fs.writeFileSync(join(root, 'node_modules', 'index.js'), '')
  fs.writeFileSync(join(root, '.gitignore'), 'node_modules\n*.log\n')
  await sleep(SETTLE_MS)
  await git('init', '--quiet')
  await git('add', '.')
  await git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', '-c', 'gc.auto=0', 'commit', '-qm', 'Start')
}

try {
  await createRepository()
  const snapshots = snapshotRepositories.of(root)
  const capture = (thorough) => time(() => snapshots.capture({ owner: 'bench', thorough }))
  console.log(`${FILES} files, medians of ${ROUNDS} rounds`)
  print('first snapshot', await capture(true))
  snapshots.watch(() => {})
  await capture(true)

  const times = { status: [], changed: [], scanned: [], watched: [] }
  for (let round = 0; round < ROUNDS; round++) {
    for (const n of [0, FILES >> 1, FILES - ROUNDS]) fs.appendFileSync(fileOf(n + round), '// changed\n')
    fs.writeFileSync(join(root, `new-${round}.js`), `${round}\n`)
    fs.rmSync(fileOf((FILES >> 2) + round))
    times.status.push(await time(() => git('--no-optional-locks', 'status', '--porcelain')))
    times.changed.push(await capture(true))
    times.scanned.push(await capture(true))
    times.watched.push(await capture(false))
  }
  print('git status', median(times.status))
  print('later snapshot, 5 files changed', median(times.changed))
  print('unchanged, scanned', median(times.scanned))
  print('unchanged, watched', median(times.watched))
  const ratio = median(times.changed) / median(times.status)
  console.log(`A later snapshot takes ${ratio.toFixed(2)} times git status. The target is ${TARGET}.`)
  if (ratio > TARGET) process.exitCode = 1
} finally {
  await snapshotRepositories.close()
  fs.rmSync(base, { recursive: true })
}
