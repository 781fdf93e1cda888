// A port has one listener, so a way to the user's server must be open before a client connects, and shut before the
// thread's own server starts. These guesses only time that. What may be reached is always the user's answer.
import { existsSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { attempt } from '../../system/attempt.ts'
import type { Environment } from '../../system/environment.ts'
import { readProjectFile } from '../../system/real-path.ts'

export interface Hints {
  /** Every number in the command, or in a script that it runs, that could be a port. */
  named: number[]
  /** Of databases and the like, which a dev server connects to and does not listen on. */
  services: number[]
  /** It seems to start a server. */
  serves: boolean
  /** Where that server seems to listen, if the command says. */
  listens: number[]
}

/** Usual ports, each with the programs that would listen there themselves. */
const SERVICES: [number, RegExp][] = [
  [5432, /\b(pg_ctl|postgres +-D)\b/],
  [3306, /\b(mysqld|mariadbd)/],
  [6379, /\b(redis|valkey)-server\b/],
  [27_017, /\bmongod\b/],
  [1433, /\bsqlservr\b/],
  [5672, /\brabbitmq-server\b/],
  [9092, /\bkafka-server-start\b/],
  [9200, /\bbin\/(elastic|open)search\b/],
  [11_211, /\bmemcached +-/],
]

const SERVES = [
  /(^|[;&|(]|\bbin\/|=\S{0,200} |\b(run|npx|exec|npm|pnpm|yarn|bun|make|just|task|mise|nohup|-m) ) *(dev|start|serve|preview|vite|next|nuxt|astro|nodemon|storybook|http-server|uvicorn|gunicorn|flask|puma)(?![\w/.-])/m,
  /\b(http\.server|runserver|bootRun|spring-boot:run|phx\.server|(rails|hugo) s(erver)?|artisan serve|php -S|nc -\w*l\w*)\b/,
  /\b(listen|serve|serve_forever|ListenAndServe|(app|uvicorn)\.run)\(/,
  /\s&(?!\S)(?<!\b(curl|wget|psql)\b[^;&\n]{0,500}&)/,
]

const HERE = String.raw`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?)`
export const namesLocalhost = (text: string): boolean => new RegExp(HERE).test(text)

const NUMBER = new RegExp(String.raw`${HERE}:(\d+)|\b(\d{4,5})\b`, 'g')
const SERVICE = new RegExp(
  String.raw`\b(?!https?:|wss?:)[a-z]\w{0,20}:\/\/(?:\S{0,500}@)?${HERE}:(\d+)|(?:PG|DB_|DATABASE_|POSTGRES_|MYSQL_|REDIS_|MONGO_)PORT *= *["']?(\d+)`,
  'g',
)
/** A command that starts a server and then calls one is calling its own. */
const LISTENS =
  /(?:\blisten\((?:[\w.]+ *(?:\|\||\?\?) *)?|--port[ =]|\bPORT=|http\.server +|\b(?:curl|wget)\b[^;&|\n]{0,200}:)(\d{2,5})\b/g
const TASK = /\b(?:npm|pnpm|yarn|bun) +(?:run +)?([\w:-]+)/g
const Manifest = z.object({ scripts: z.record(z.string(), z.string()) })
const SCRIPT = /\b(?:node|bun|deno|tsx|python[\d.]*|ruby|php|bash|sh|run)(?: +-\S+)* +([\w./-]+\.\w+)/g
const LARGEST_FILE = 64 * 1024

const portsIn = (text: string, pattern: RegExp): number[] =>
  [...text.matchAll(pattern)].map(([, one, other]) => Number(one ?? other))

async function textsIn(cwd: string, names: string[]): Promise<string[]> {
  const files = names.map((name) => path.resolve(cwd, name)).filter((file) => existsSync(file))
  return Promise.all(files.map((file) => readProjectFile(cwd, file, LARGEST_FILE).then(String, () => '')))
}

/** The scripts of `package.json` that the command runs. */
async function tasksOf(command: string, cwd: string): Promise<string[]> {
  const names = [...command.matchAll(TASK)].map(([, name]) => name)
  const [manifest = ''] = names.length > 0 ? await textsIn(cwd, ['package.json']) : []
  const scripts = attempt(() => Manifest.parse(JSON.parse(manifest)).scripts) ?? {}
  return Object.entries(scripts).flatMap(([name, script]) => (names.includes(name) ? script : []))
}

export async function hintsOf(command: string, cwd: string, env: Environment): Promise<Hints> {
  const lines = [command, ...(await tasksOf(command, cwd))].join('\n')
  const scripts = [...lines.matchAll(SCRIPT)].slice(0, 4).map(([, name = '']) => name)
  const text = [lines, ...(await textsIn(cwd, scripts))].join('\n')
  const variables = Object.entries(env).map((pair) => pair.join('='))
  const settings = [text, ...variables, ...(await textsIn(cwd, ['.env', '.env.local', '.env.test']))].join('\n')
  const started = SERVICES.filter(([, server]) => server.test(lines)).map(([port]) => port)
  const services = [...SERVICES.map(([port]) => port), ...portsIn(settings, SERVICE)]
  return {
    named: portsIn(text, NUMBER),
    services: services.filter((port) => !started.includes(port)),
    listens: [...started, ...portsIn(text, LISTENS)],
    serves: started.length > 0 || SERVES.some((pattern) => pattern.test(text)),
  }
}

const TAKEN = /EADDRINUSE|in use\b|already allocated/i
/** Seatbelt refuses in other words than an empty port does. */
const REFUSED =
  /refused|(failed to|couldn't|can't|could not|cannot|unable to) connect|connect.{0,200}(EPERM|not permitted)/i
const EITHER = new RegExp(`${TAKEN.source}|${REFUSED.source}`, 'i')
const PORT = new RegExp(String.raw`(?:${HERE}\W{0,3}[:/ ]|:::|\bport\W{1,3})(\d{2,5})\b`, 'gi')

/** The lines of some output in which a program could not listen, or could not connect. Not all name their port. */
export function complaintsIn(output: string): { kind: 'taken' | 'refused'; ports: number[] }[] {
  const lines = EITHER.test(output) ? output.split('\n').filter((line) => EITHER.test(line)) : []
  return lines
    .map((line) => ({ kind: TAKEN.test(line) ? 'taken' : 'refused', ports: portsIn(line, PORT), line }) as const)
    .filter(({ ports, line }) => ports.length > 0 || /address (already )?in use|connection refused/i.test(line))
}
