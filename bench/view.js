// Times a private view of 10 changed files beside a plain command and a copy. Usage: npm run bench:view [-- FILES...]
import fs from 'node:fs'
import { join } from 'node:path'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { Commands } from '../src/main/sandbox/commands.ts'
import { backendFor, Sandbox } from '../src/main/sandbox/sandbox.ts'

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 50_000]
const CHANGED = 10
const ROUNDS = 15
const COPY_ROUNDS = 3
const NEVER = new AbortController().signal

const base = fs.realpathSync(fs.mkdtempSync('/var/tmp/warrant-bench-'))
const environment = { PATH: '/usr/bin:/bin', HOME: base, WARRANT_HOME: join(base, 'warrant') }
const warrantHome = new WarrantHome(environment)

/** Four files in five are in node_modules. */
const nameOf = (n) => `${n % 100 < 20 ? 'src' : 'node_modules'}/package-${Math.floor(n / 20)}/file-${n}.js`
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1]

function createProject(size) {
  const root = join(base, `project-${size}`)
  for (let n = 0; n < size; n++) {
    if (n % 20 === 0) fs.mkdirSync(join(root, nameOf(n), '..'), { recursive: true })
    fs.writeFileSync(join(root, nameOf(n)), `export const value = ${n}\n`.repeat(20))
    // A view waits for the second in which its files were written to pass.
    fs.utimesSync(join(root, nameOf(n)), 1e9, 1e9)
  }
  return root
}

async function measure(root, rounds, viewed) {
  const sandbox = new Sandbox(warrantHome, environment, backendFor(process.platform))
  const commands = new Commands(sandbox, {
    threadId: 'bench',
    cache: warrantHome.cache('bench'),
    grants: () => [{ path: root, access: 'write' }],
    untrusted: () => [root],
    keyNames: () => [],
    authorize: async () => false,
  })
  const content = { bytes: Buffer.from('export const value = 0\n'), mode: 'file' }
  const files = Array.from({ length: CHANGED }, (_, n) => ({ path: nameOf(n * 100), content }))
  const times = { open: [], run: [], dispose: [], all: [] }
  let kind = 'no view'
  await commands.keepingSandbox(async () => {
    await Promise.all([sandbox.status(), commands.threadSandbox.open(root)])
    for (let session = 0; session < rounds; session++) {
      const start = performance.now()
      const view = viewed ? await commands.openView(root, files, NEVER, viewed) : undefined
      const opened = performance.now()
      const command = await commands.start({
        ...{ terminalId: `t${session}`, session, text: 'true', cwd: view?.root ?? root, view, tty: false },
        ...{ sandboxed: true, byRule: false, timeoutMs: null, signal: NEVER, onOutput() {} },
      })
      if ((await command.exited).code !== 0) throw new Error(command.terminal.scrollback)
      const ran = performance.now()
      await view?.dispose()
      const end = performance.now()
      times.open.push(opened - start)
      times.run.push(ran - opened)
      times.dispose.push(end - ran)
      times.all.push(end - start)
      kind = view?.kind ?? kind
    }
  })
  await commands.close()
  await sandbox.close()
  return { kind, ...Object.fromEntries(Object.entries(times).map(([step, all]) => [step, Math.round(median(all))])) }
}

try {
  const rows = []
  for (const files of SIZES) {
    const root = createProject(files)
    rows.push({ files, ...(await measure(root, ROUNDS, null)) })
    rows.push({ files, ...(await measure(root, ROUNDS, { copy: false })) })
    rows.push({ files, ...(await measure(root, COPY_ROUNDS, { copy: true })) })
  }
  console.log(`Milliseconds in an open sandbox: medians of ${ROUNDS} rounds, or ${COPY_ROUNDS} for a copy.`)
  console.table(rows)
} finally {
  fs.rmSync(base, { recursive: true })
}
