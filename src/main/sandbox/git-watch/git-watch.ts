import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { contentOf, findingsIn, repositoriesIn, type Finding } from '../../git/audit.ts'
import { disarmConfig, disarmFile, type Original } from '../../git/disarm.ts'
import { attempt } from '../../system/attempt.ts'
import { digestOf } from '../../system/digest.ts'
import { isInside } from '../../system/paths.ts'
import type { Granted } from '../backend.ts'
import type { Run } from '../command.ts'
import type { Sandbox } from '../sandbox.ts'
import { untouchable } from './untouchable.ts'
import { CLOCK_LAG_MS, Writers } from './writers.ts'

const MOST_NAMED = 10

export interface GitWatchOptions {
  sandbox: Sandbox
  /** False in a headless run, where nobody works in the folder between turns. */
  attended: boolean
  grants: () => Granted[]
  warn: (text: string) => void
  tellModel: (text: string) => void
}

/** One look at all known repositories. */
interface Report {
  judged: Set<string>
  disarmed: string[]
  doubtful: string[]
}

/** What a finding holds, by key. The place is no part of it, so that a moved or copied repository stays the user's. */
function partsOf(finding: Finding, content: Buffer | null): { key: string; id: string }[] {
  if (finding.kind === 'config') return finding.settings.map(({ key, value }) => ({ key, id: digestOf(key, value) }))
  const key = path.basename(finding.file)
  return [{ key, id: digestOf(key, content?.toString('latin1') ?? [finding.file, finding.stats.ctimeMs]) }]
}

const isSame = (a: Finding, b: Finding): boolean =>
  a.stats.ino === b.stats.ino &&
  a.stats.ctimeMs === b.stats.ctimeMs &&
  isDeepStrictEqual({ ...a, stats: null }, { ...b, stats: null })

function describe({ kind, file }: Finding, keys: string[]): string {
  if (kind === 'config') return `${keys.slice(0, MOST_NAMED).join(', ')} in ${file}`
  return kind === 'hook' ? `the hook ${file}` : `${file}, which leads git to other hooks or settings`
}

const listed = (lines: string[]): string =>
  [...lines.slice(0, MOST_NAMED), ...(lines.length > MOST_NAMED ? [`${lines.length - MOST_NAMED} more`] : [])]
    .map((line) => `\n- ${line}`)
    .join('')

/**
 * The sandbox cannot guard a repository that is nested, or that does not exist yet. So this disarms what a thread has
 * put there that would make the user's own git run a program: in known repositories around each command, and in new
 * ones as the turn ends.
 */
export class GitWatch {
  readonly #options: GitWatchOptions
  readonly #writers = new Writers()
  readonly #oneAtATime = pLimit(1)
  /** The folders that were searched for repositories since the turn began. */
  readonly #searched = new Set<string>()
  #repositories = new Set<string>()
  readonly #users = new Set<string>()
  readonly #originals = new Map<string, Original>()
  /** When the runs began that are not followed yet, though they may be writing already. */
  readonly #starting = new Set<{ from: number }>()
  #lookedAt = 0
  #watchedSince = Infinity
  #watchers = 0

  constructor(options: GitWatchOptions) {
    this.#options = options
  }

  /** Call it as a turn or a commit begins, and the returned function once that has ended. */
  begin(): () => Promise<void> {
    this.#watchers++
    this.#watchedSince = Math.min(this.#watchedSince, Date.now())
    void this.#queue(() => {
      if (this.#watchers === 1) this.#searched.clear()
      return this.#look(this.#options.grants())
    })
    const ended = (): void => {
      if (--this.#watchers === 0 && this.#options.attended) this.#watchedSince = Infinity
    }
    return () => this.#queue(() => this.#lookEverywhere().finally(ended))
  }

  /** Call it once the thread's processes have ended. */
  close(): Promise<void> {
    return this.#queue(() => this.#lookEverywhere())
  }

  /** Await it before a run starts, and give the run to the returned function once it exists. */
  async beforeStart(grants: Granted[]): Promise<(run: Run) => void> {
    await this.#queue(() => this.#look(grants))
    this.#writers.recordPatched()
    const start = { from: Date.now() }
    this.#starting.add(start)
    return (run) => {
      this.#starting.delete(start)
      const look = (): void => void this.#queue(() => this.#look([]))
      this.#writers.follow(run, start.from, look)
      void run.exited?.then(look)
    }
  }

  /** For real paths. Throws if one is guarded by git's settings. */
  async beforePatch(files: string[], grants: Granted[]): Promise<void> {
    const [{ all }] = await Promise.all([
      untouchable(this.#options.sandbox.gitSettings, grants),
      this.#queue(() => this.#look(this.#options.grants())),
    ])
    const guarded = files.find((file) => all.some((each) => isInside(each, file)))
    if (guarded) throw new Refusal(`${guarded} is part of git's hooks or config, which cannot be patched.`)
    this.#writers.patching(files)
  }

  #queue(work: () => Promise<void>): Promise<void> {
    return this.#oneAtATime(work).catch((error: unknown) =>
      this.#warn(`Git's hooks and settings could not be checked: ${messageOf(error)}`),
    )
  }

  #warn(text: string): void {
    // The thread may have been deleted meanwhile.
    attempt(() => this.#options.warn(text))
  }

  /** At the known repositories, and at those in granted folders that have not been searched yet. */
  async #look(grants: Granted[]): Promise<void> {
    const folders = grants.flatMap(({ path: folder, access }) => (access === 'write' ? folder : []))
    const fresh = folders.filter((folder) => !this.#searched.has(folder))
    const began = Date.now()
    for (const folder of fresh) this.#searched.add(folder)
    // A first command waits for this search, so it leaves out the packages.
    for (const found of [...fresh, ...(await repositoriesIn(fresh, { inPackages: false }))])
      this.#repositories.add(found)
    await this.#judgeAll()
    this.#lookedAt ||= began
  }

  async #lookEverywhere(): Promise<void> {
    if (!this.#writers.any) return
    const began = Date.now()
    const folders = [...this.#searched]
    this.#starting.clear()
    this.#repositories = new Set([...folders, ...(await repositoriesIn(folders, { inPackages: true }))])
    await this.#judgeAll()
    this.#writers.forget(began)
    this.#lookedAt = began
  }

  async #judgeAll(): Promise<void> {
    const report: Report = { judged: new Set(), disarmed: [], doubtful: [] }
    // What a disarmed file led git to may not matter any more, so git is asked again after each.
    for (const repository of this.#repositories) while (await this.#disarmNext(repository, report));
    for (const file of this.#originals.keys()) if (!report.judged.has(file)) this.#originals.delete(file)
    if (report.disarmed.length > 0) {
      this.#options.tellModel(
        'Warrant set aside git hooks or settings that you added, since they would run programs outside the sandbox. The user was told how to restore them. Do not add them again.',
      )
      this.#warn(
        `Warrant disarmed what appeared while the agent worked, since it would make your own git run a program outside the sandbox:${listed(report.disarmed)}`,
      )
    }
    if (report.doubtful.length > 0)
      this.#warn(
        `This can make your own git run a program outside the sandbox. Unless it is yours, look at it before you run git there:${listed(report.doubtful)}`,
      )
  }

  /** False once nothing is left to disarm there. */
  async #disarmNext(repository: string, report: Report): Promise<boolean> {
    const { gitSettings, terminals, supervisor } = this.#options.sandbox
    const setup = await gitSettings.at(repository)
    for (const finding of findingsIn(setup)) {
      const { file } = finding
      const original = this.#originals.get(file)
      if (report.judged.has(file)) continue
      report.judged.add(file)
      if (original && isSame(original.finding, finding)) continue
      if ([...this.#starting].some(({ from }) => from - CLOCK_LAG_MS <= finding.stats.ctimeMs)) continue
      const content = contentOf(finding)
      const parts = partsOf(finding, content)
      const keys = [...new Set(parts.filter(({ id }) => !this.#users.has(id)).map(({ key }) => key))]
      const suspect = keys.length > 0 && this.#writers.any
      // Shows whether a command has left something running.
      if (suspect) await terminals.scanProcesses()
      const writer = suspect ? this.#writers.of(finding, setup.gitFolder, this.#lookedAt, this.#watchedSince) : 'user'
      const what = describe(finding, keys)
      if (writer === 'agent') {
        try {
          const isConfig = finding.kind === 'config'
          const aside = await (isConfig
            ? disarmConfig(finding, keys, original, supervisor.folder)
            : disarmFile(finding, original))
          const [name, kept] = [file, aside].map((each) => path.basename(each))
          const how = isConfig ? `copy those lines back from ${kept}` : `rename ${kept} to ${name}`
          report.disarmed.push(`${what}. If you want it, ${how}.`)
          return true
        } catch (error) {
          report.doubtful.push(`${what}, which could not be disarmed: ${messageOf(error)}`)
        }
      } else if (writer === 'unclear') report.doubtful.push(what)
      for (const { id } of parts) this.#users.add(id)
      this.#originals.set(file, { finding, content })
    }
    return false
  }
}
