import { spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { startRecording } from '../../src/main/evidence/runners/recording.ts'

/** A project of these files, removed when the test ends. Its paths hold a space, as a user's may. */
export function project(files: Record<string, string> = {}, variables: Record<string, string> = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-runners-')))
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true, maxRetries: 5 }))
  const [root, scratch] = [path.join(base, 'my project'), path.join(base, 'scratch folder')]
  for (const folder of [root, scratch]) fs.mkdirSync(folder)
  const write = (name: string, text: string) => {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
    fs.writeFileSync(path.join(root, name), text)
  }
  for (const [name, text] of Object.entries(files)) write(name, text)
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(PATH|HOME|LANG|RUSTUP_|CARGO_|GO|JAVA_)/.test(name),
  )
  const env = { ...Object.fromEntries(inherited), NO_COLOR: '1', npm_config_update_notifier: 'false', ...variables }
  const start = (places = {}) =>
    startRecording({ scratch, scratchAs: scratch, root, cwd: root, written: root, ...places })
  /** Where the hooks of the one recording write. */
  const reports = () => path.join(scratch, fs.readdirSync(scratch)[0], 'reports')

  /** `hear` ends the command by returning true. */
  async function execute(command: string, env, hear = (_text: string) => false) {
    const options = { cwd: root, env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] }
    const child = spawn('bash', ['--norc', '-c', `exec 2>&1\n${command}`], options)
    let output = ''
    child.stdout.setEncoding('utf8').on('data', (text) => {
      output += text
      if (hear(text) && !child.stdout.destroyed) {
        child.stdout.destroy()
        process.kill(-child.pid, 'SIGKILL')
      }
    })
    const code = await new Promise((resolve) => child.on('close', resolve))
    return { code, output }
  }

  /** Kills the command when it watches, or prints KILL ME. */
  async function run(command: string, beforeReading = (_output: string) => {}) {
    const recording = await start()
    const ended = await execute(command, recording.environment(env), (text) => {
      recording.hear(text)
      return recording.isWatching() || /KILL ME$/m.test(text)
    })
    beforeReading(ended.output)
    return { ...ended, watching: recording.isWatching(), ...listed(await recording.read()) }
  }

  /** Reads output and reports without running anything. */
  async function replay(output: string, written: Record<string, string> = {}, kept: Record<string, string> = {}) {
    const recording = await start()
    for (const [name, text] of Object.entries(written)) write(name, text)
    for (const [name, text] of Object.entries(kept)) fs.writeFileSync(path.join(reports(), name), text)
    for (let at = 0; at < output.length; at += 37) recording.hear(output.slice(at, at + 37))
    return listed(await recording.read())
  }

  return { root, scratch, env, write, start, reports, run, replay, plain: (command: string) => execute(command, env) }
}

/** Adds `results`, a sorted line for each test, and `message`, which finds one by a part of its line. */
function listed(report) {
  const line = ({ status, suite, file, name }) => (suite ? `broken ${file}` : `${status} ${file}: ${name}`)
  const message = (part: string) => report.tests.find((test) => line(test).includes(part))?.message
  return { ...report, results: report.tests.map(line).sort(), message }
}
