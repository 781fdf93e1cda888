// On Linux, Node starts a program by forking itself, which stops the engine for several times as long as git takes
// for a snapshot's step. So subprocesses go to small shells, which stay for a moment after their last.
import { spawn } from 'node:child_process'
import { Socket } from 'node:net'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import { killTree } from '../kill-tree.ts'
import { linuxProcesses } from '../platform/linux-processes.ts'
import { bash, CLOSE_INHERITED, forPrintf, systemEnvironment } from '../programs.ts'
import { spawnSubprocess } from './spawned.ts'
import { collectOutput, QUOTED_CHARS, type Report, type Subprocess } from './subprocess.ts'

const IDLE_MS = 2000
/** Bash is slow with long text. */
const LONGEST_ORDER = 8192
/** Ends each word of an order. */
const END = '\x1f'
/** No word can hold that, nor what bash drops or uses as marks of its own. */
const UNFIT = ['\0', '\x01', '\x7f', END]
/** Bash would give a meaning to some other names, or refuse them. */
const PLAIN_VARIABLE = /^(GIT_\w+|HOME|USERPROFILE|XDG_CONFIG_HOME|PATH|LC_ALL)$/

/**
 * An order is a line with its length, which lets bash read it in one call, and then its words: a mark, the number of
 * variables, the input, the folder, the variables and the command line. The answer is the program's output, the mark,
 * its exit code, its complaints and the mark again.
 * The shell outlasts a signal to Warrant's process group, after which the turn's last snapshot is still to come.
 */
const SERVE = `${CLOSE_INHERITED}; trap '' HUP INT TERM; exec 3>&1; set -f; IFS=$'\\x1f'
while read -r length && read -r -N "$length" text; do
  order=($text) mark=\${order[0]} variables=\${order[1]}
  said=$(trap - TERM; exec 2>&1 >&3 3>&- </dev/null
    [[ \${order[2]} ]] && exec < <(printf %b "\${order[2]}" 2>/dev/null)
    ((variables)) && export -- "\${order[@]:4:variables}"
    cd -P -- "\${order[3]}" 2>/dev/null || { echo "It could not start in \${order[3]}." >&2; exit 126; }
    exec "\${order[@]:4+variables}")
  printf '%s %d %s%s.' "$mark" $? "$said" "$mark"
done`

/** Null for a subprocess that a shell cannot pass on as it is. */
function orderFor({ argv, cwd, env, input = '' }: Subprocess, mark: string): Buffer | null {
  const variables = Object.entries(env).filter(([, value]) => value !== undefined)
  const words = [cwd, ...variables.map((pair) => pair.join('=')), ...argv]
  if (words.reduce((sum, word) => sum + word.length, input.length) > LONGEST_ORDER) return null
  if (words.some((word) => UNFIT.some((char) => word.includes(char)))) return null
  if (variables.some(([name]) => !PLAIN_VARIABLE.test(name))) return null
  const escaped = forPrintf(Buffer.from(input).toString('latin1'))
  const start = Buffer.from([mark, variables.length, escaped, ''].join(END), 'latin1')
  const rest = Buffer.from([...words, ''].join(END))
  return Buffer.concat([Buffer.from(`${start.length + rest.length}\n`), start, rest])
}

/** The last to have worked is at the end. */
let waiting: Shell[] = []

/** Runs subprocesses, one at a time. While it waits, it does not keep Warrant alive. */
class Shell {
  readonly #child
  #idle: NodeJS.Timeout | undefined
  #hear: (piece: Buffer | null) => void = () => {}

  constructor() {
    const [file = '', ...args] = bash(SERVE, 'warrant-runner')
    const child = spawn(file, args, { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] })
    child.on('error', this.#end).on('close', this.#end)
    child.stdin.on('error', () => {})
    child.stdout.on('data', (piece: Buffer) => this.#hear(piece))
    // A subprocess's timer does that for as long as it lasts.
    for (const stream of child.stdio) if (stream instanceof Socket) stream.unref()
    child.unref()
    this.#child = child
  }

  readonly #end = (): void => {
    waiting = waiting.filter((shell) => shell !== this)
    this.#child.stdin.end()
    this.#hear(null)
  }

  async run(subprocess: Subprocess, mark: string, order: Buffer): Promise<Report> {
    clearTimeout(this.#idle)
    const output = collectOutput(subprocess, () => {
      this.#child.ref()
      void killTree(linuxProcesses, ({ pid }) => pid === this.#child.pid)
    })
    const ending = `${mark}.`
    let tail = ''
    const whole = await new Promise<boolean>((resolve) => {
      this.#hear = (piece) => {
        if (!piece) return resolve(false)
        output.take(piece)
        tail = (tail + piece.subarray(-ending.length).toString('latin1')).slice(-ending.length)
        if (tail === ending) resolve(true)
      }
      this.#child.stdin.write(order)
    })
    this.#hear = () => {}
    const { stdout: answer, stopped } = output.finish()
    if (!whole || stopped) return { code: null, stdout: answer, stderr: '', stopped }

    waiting.push(this)
    this.#idle = setTimeout(this.#end, IDLE_MS).unref()
    const at = answer.lastIndexOf(`${mark} `)
    const [code, ...said] = answer.toString('utf8', at + ending.length, answer.length - ending.length).split(' ')
    return { code: Number(code), stdout: answer.subarray(0, at), stderr: said.join(' ').slice(-QUOTED_CHARS), stopped }
  }
}

/** Starting a process holds up the event loop, so many threads start one a turn. */
const starts = pLimit(1)

export async function runSubprocess(subprocess: Subprocess): Promise<Report> {
  const mark = crypto.randomUUID()
  const order = process.platform === 'linux' ? orderFor(subprocess, mark) : null
  if (!order || waiting.length === 0) await starts(() => nextTurn())
  return order ? (waiting.pop() ?? new Shell()).run(subprocess, mark, order) : spawnSubprocess(subprocess)
}

/** What one of the system's listing programs prints. Throws if it fails. */
export async function listing(...argv: string[]): Promise<string> {
  const subprocess = { argv, cwd: '/', env: systemEnvironment, seconds: 20, mostOutput: 256 << 20 }
  const { code, stdout, stderr, stopped } = await runSubprocess(subprocess)
  // lsof exits with 1, and says nothing, when it finds nothing.
  if (code === 0 || (code === 1 && stderr === '')) return stdout.toString()
  throw new Refusal(`${argv[0]} failed: ${stderr.trim() || `it ${stopped ?? `exited with code ${code}`}`}`)
}
