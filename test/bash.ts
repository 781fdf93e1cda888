// Node starts a program by forking itself, which for a worker that has loaded the engine costs more than most scripts
// do. So one small shell starts them all, and ends with the worker.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

/** With `-m`, what runs in the background does not ignore SIGINT. */
const SERVE = `mkfifo orders answers; set -m
{ while read -r; do (. ./order) </dev/null >out 2>err 3>&-; echo $? >&3; done <orders 3>answers; rm -r "$PWD"; } &`

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

function startShell() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-bash-'))
  execFileSync('bash', ['--norc', '-c', SERVE], { cwd: folder, env: { PATH: '/usr/bin:/bin' }, stdio: 'ignore' })
  const at = (name: string) => path.join(folder, name)
  return { at, orders: fs.openSync(at('orders'), 'w'), answers: fs.openSync(at('answers'), 'r') }
}

let shell

/** Runs bash to its end and returns its output. `env` is its whole environment. Throws if it fails. */
export function bash(args: string[], cwd: string, env: Record<string, string | undefined>): string {
  const { at, orders, answers } = (shell ??= startShell())
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
  const [exported, given] = [variables, args].map((words) => words.map(quoted).join(' '))
  fs.writeFileSync(at('order'), `cd -P ${quoted(cwd)} && export ${exported} && exec "$BASH" --norc ${given}`)
  fs.writeSync(orders, '\n')
  const answer = Buffer.alloc(8)
  const code = answer.toString('utf8', 0, fs.readSync(answers, answer)).trim()
  const [out, err] = ['out', 'err'].map((name) => fs.readFileSync(at(name), 'utf8'))
  for (const name of ['order', 'out', 'err']) fs.unlinkSync(at(name))
  if (code !== '0') throw new Error(`Exit code ${code} from: ${args.at(-1)}\n${err}`)
  return out
}
