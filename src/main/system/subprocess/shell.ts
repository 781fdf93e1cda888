import { spawn } from 'node:child_process'
import { Socket } from 'node:net'
import { killTree } from '../kill-tree.ts'
import { linuxProcesses } from '../platform/linux-processes.ts'
import { bash, CLOSE_INHERITED, forPrintf } from '../programs.ts'
import { Limits, QUOTED_CHARS, type Subprocess, type Report } from './subprocess.ts'

/** Bash reads its orders a byte at a time. */
const LONGEST_ORDER = 8192
/** Bash would give a meaning to some other names, or refuse them. */
const PLAIN_VARIABLE = /^(GIT_\w+|HOME|USERPROFILE|XDG_CONFIG_HOME|PATH|LC_ALL)$/

/**
 * An order is a line with a mark and two counts, and then that many words: the input, the folder, the variables and
 * the command line. The answer is the program's output, the mark, its exit code, its complaints and the mark again.
 * The shell outlasts a signal to Warrant's process group, after which the turn's last snapshot is still to come.
 */
const SERVE = `${CLOSE_INHERITED}; trap '' HUP INT TERM; exec 3>&1
while read -r mark variables words && mapfile -d '' -t -n "$words" order && ((\${#order[@]} == words)); do
  said=$(trap - TERM; exec 2>&1 >&3 3>&- </dev/null
    [[ \${order[0]} ]] && exec < <(printf %b "\${order[0]}" 2>/dev/null)
    for variable in "\${order[@]:2:variables}"; do export -- "$variable"; done
    cd -P -- "\${order[1]}" 2>/dev/null || { echo "It could not start in \${order[1]}." >&2; exit 126; }
    exec "\${order[@]:2+variables}")
  printf '%s %d %s%s.' "$mark" $? "$said" "$mark"
done`

export interface Order {
  mark: string
  bytes: Buffer
}

/** Null for a subprocess that a shell cannot pass on as it is. */
export function orderFor({ argv, cwd, env, input = '' }: Subprocess): Order | null {
  const variables = Object.entries(env).filter(([, value]) => value !== undefined)
  const words = [cwd, ...variables.map((pair) => pair.join('=')), ...argv]
  if (words.reduce((sum, word) => sum + word.length, input.length) > LONGEST_ORDER) return null
  if (words.some((word) => word.includes('\0')) || variables.some(([name]) => !PLAIN_VARIABLE.test(name))) return null
  const mark = crypto.randomUUID()
  const escaped = forPrintf(Buffer.from(input).toString('latin1'))
  const start = Buffer.from(`${mark} ${variables.length} ${words.length + 1}\n${escaped}\0`, 'latin1')
  return { mark, bytes: Buffer.concat([start, Buffer.from(`${words.join('\0')}\0`)]) }
}

/** A shell that runs subprocesses, one at a time. While it waits, it does not keep Warrant alive. */
export class SubprocessShell {
  alive = true
  readonly #child
  #hear: (piece: Buffer | null) => void = () => {}

  constructor() {
    const [file = '', ...args] = bash(SERVE, 'warrant-runner')
    const child = spawn(file, args, { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] })
    const end = (): void => {
      this.alive = false
      this.#hear(null)
    }
    child
      .on('error', end)
      .on('close', end)
      .stdin.on('error', () => {})
    child.stdout.on('data', (piece: Buffer) => this.#hear(piece))
    // A subprocess's timer does that for as long as it lasts.
    for (const stream of child.stdio) if (stream instanceof Socket) stream.unref()
    child.unref()
    this.#child = child
  }

  async run(subprocess: Subprocess, { mark, bytes }: Order): Promise<Report> {
    const limits = new Limits(subprocess, () => {
      this.alive = false
      this.#child.ref()
      void killTree(linuxProcesses, ({ pid }) => pid === this.#child.pid)
    })
    const ending = `${mark}.`
    let tail = ''
    const whole = await new Promise<boolean>((resolve) => {
      this.#hear = (piece) => {
        if (!piece) return resolve(false)
        limits.take(piece)
        tail = (tail + piece.subarray(-ending.length).toString('latin1')).slice(-ending.length)
        if (tail === ending) resolve(true)
      }
      this.#child.stdin.write(bytes)
    })
    this.#hear = () => {}
    const answer = limits.finish()
    const { stopped } = limits
    if (!whole || stopped) return { code: null, stdout: answer, stderr: '', stopped }

    const at = answer.lastIndexOf(`${mark} `)
    const [code, ...said] = answer.toString('utf8', at + ending.length, answer.length - ending.length).split(' ')
    return { code: Number(code), stdout: answer.subarray(0, at), stderr: said.join(' ').slice(-QUOTED_CHARS), stopped }
  }

  dismiss(): void {
    this.#child.stdin.end()
  }
}
