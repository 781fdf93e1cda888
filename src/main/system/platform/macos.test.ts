import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { openCommands, runAsOn } from '../../../../test/commands.ts'
import { Supervisor } from '../supervisor.ts'
import { macos } from './macos.ts'

// A Mac would not show the tag of its own sleep.
const onLinux = test.runIf(process.platform === 'linux')
const pids = async () => (await macos.table.listProcesses()).map(({ pid }) => pid)

onLinux('ending a command ends children that left the group, lost their tag or ignore the first signal', async () => {
  runAsOn(macos)
  const { leaveRunning, files } = openCommands({ backend: null })
  const text = `
    (set -m; sleep 600 & echo $! >>pids)
    (env -i sleep 600 & echo $! >>pids)
    set -m; (trap '' TERM; echo $BASHPID >>pids; echo ready; exec env -i sleep 600) & wait`
  await (await leaveRunning(text)).kill('timeout')
  const children = files.read('pids').trim().split('\n').map(Number)
  expect(children).toHaveLength(3)
  await expect.poll(async () => (await pids()).filter((pid) => children.includes(pid)), { timeout: 30_000 }).toEqual([])
})

onLinux("the reaper ends this engine's groups and tagged processes, and no others", async () => {
  const supervisor = new Supervisor()
  const sleeper = (tag) => {
    const child = spawn('/bin/sleep', ['600'], { detached: true, env: { WARRANT_COMMAND: tag } })
    onTestFinished(() => void child.kill())
    return child
  }
  const [adopted, tagged, stranger] = ['', `${supervisor.id}:1`, `${crypto.randomUUID()}:1`].map(sleeper)
  supervisor.adopt(adopted.pid)
  await Promise.all([once(adopted, 'exit'), once(tagged, 'exit'), supervisor.close()])
  expect(await pids()).toContain(stranger.pid)
  expect(fs.existsSync(supervisor.folder)).toBe(false)
})
