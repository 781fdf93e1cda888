import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { onLinux } from './sandbox.test.fixture.ts'

const NOBODY = 65_534

// The project and Node may lie in root's home, so both are mounted where anyone can read them, for this child alone.
const AS_NOBODY = `mount --rbind "$1" project && mount --rbind "$2" node && cd project &&
exec setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups ../node/"$3" node_modules/vitest/vitest.mjs run \
  --configLoader native --no-cache "\${@:4}"`

test.runIf(onLinux && process.getuid() === 0)(
  'the sandbox holds for an ordinary user too (needs root; for anyone else the other tests show it)',
  { timeout: 300_000 },
  async () => {
    const stage = fs.mkdtempSync('/var/tmp/warrant-test-')
    const [home, ...mountPoints] = ['home', 'project', 'node'].map((name) => path.join(stage, name))
    for (const folder of [home, ...mountPoints]) fs.mkdirSync(folder)
    fs.chmodSync(stage, 0o755)
    fs.chownSync(home, NOBODY, NOBODY)
    onTestFinished(() => {
      fs.rmSync(home, { recursive: true })
      for (const folder of [...mountPoints, stage]) fs.rmdirSync(folder)
    })

    const prefix = path.join(process.execPath, '../..')
    const args = [path.dirname(import.meta.dirname), prefix, path.relative(prefix, process.execPath)]
    const tests = ['test/sandbox-walls.test.ts', '/denied.test.ts']
    const child = spawn('unshare', ['--mount', 'bash', '-c', AS_NOBODY, 'bash', ...args, ...tests], {
      cwd: stage,
      // Node would look for its OpenSSL settings where it was installed.
      env: { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: home, NO_COLOR: '1', OPENSSL_CONF: '/dev/null' },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    const [[code], ...printed] = await Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
    expect(printed.join('')).toMatch(/Tests +(\d+) passed \(\1\)/)
    expect(code).toBe(0)
  },
)
