import { existsSync, realpathSync } from 'node:fs'
import path from 'node:path'
import type { WarrantHome } from '../config/warrant-home.ts'
import { attempt } from '../system/attempt.ts'
import { stampAt } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { findProgram } from '../system/programs.ts'
import { gitConfigEntries, globalConfigFiles, type Setting, settingsAmong, WITH_ORIGINS } from './config.ts'
import { lookingAt } from './repository.ts'
import { startGit } from './run.ts'

/** What the user's own git would go by in a folder. Paths have their links resolved. */
export interface GitSetup {
  /** Where the repository is, or would be. */
  gitFolder: string
  /** What linked worktrees share. */
  commonFolder: string
  settings: Setting[]
  /** The folder that `core.hooksPath` names, which need not exist. */
  hooksPath: string | null
  /** The files that the config includes, which need not exist. */
  included: string[]
  /** Those of both that git tracks. They are the project's code, and a change to them shows in its diff. */
  tracked: string[]
}

interface Known {
  setup: GitSetup
  /** The files that the answer rests on, with their stamps. */
  sources: [string, string][]
}

/** Resolves the links in the part of a path that exists. */
function realAsFarAsItGoes(file: string): string {
  const [real, parent] = [attempt(() => realpathSync.native(file)), path.dirname(file)]
  return real ?? (parent === file ? file : path.join(realAsFarAsItGoes(parent), path.basename(file)))
}

/** Asks git for its settings, and asks again only once a file that they came from has changed. */
export class GitSettings {
  readonly #warrantHome: WarrantHome
  readonly #env: Environment
  readonly #known = new Map<string, Promise<Known>>()

  constructor(warrantHome: WarrantHome, environment: Environment) {
    this.#warrantHome = warrantHome
    this.#env = lookingAt('/', environment).env
  }

  async at(folder: string): Promise<GitSetup> {
    const known = await this.#known.get(folder)
    if (known?.sources.every(([file, stamp]) => stampAt(file) === stamp)) return known.setup
    const reading = this.#read(folder, known?.setup)
    this.#known.set(folder, reading)
    return (await reading).setup
  }

  /** Runs nothing that a repository names. What was printed counts even after a failure. */
  async #ask(cwd: string, ...args: string[]): Promise<string> {
    if (!findProgram('git')) return ''
    const call = { cwd: '/', env: this.#env, seconds: 20, mostOutput: 16 << 20 }
    const { stdout } = await startGit(['-C', cwd, '-c', 'core.fsmonitor=', '--literal-pathspecs', ...args], call)
    return stdout.toString()
  }

  /** What was added though it is ignored does not count: a command can do that to any file. */
  async #tracks(top: string, file: string): Promise<boolean> {
    const listed = (...options: string[]) => this.#ask(top, 'ls-files', '--cached', ...options, '--', file)
    const all = isInside(top, file) ? await listed() : ''
    return all !== '' && all !== (await listed('--ignored', '--exclude-standard'))
  }

  async #read(folder: string, before: GitSetup | undefined): Promise<Known> {
    const places = await this.#ask(folder, 'rev-parse', '--absolute-git-dir', '--git-common-dir', '--show-toplevel')
    const [own = '', common = '', workTree = ''] = places.split('\n')
    const git = own || path.join(folder, '.git')
    const commonFolder = common ? realAsFarAsItGoes(path.resolve(folder, common)) : git
    const top = workTree || own || folder
    const sources: Known['sources'] = []
    const restOn = (...files: string[]): void => {
      for (const file of new Set(files)) sources.push([file, stampAt(file)])
    }
    restOn(path.join(folder, 'HEAD'))
    // HEAD decides whether an include for one branch applies.
    restOn(...['config', 'config.worktree', 'commondir', 'HEAD'].map((name) => path.join(git, name)))
    // Git passes over a `.git` that lacks one of these, and takes the repository around it.
    const dotGit = path.join(folder, '.git')
    if (git !== dotGit) restOn(dotGit, ...['HEAD', 'objects', 'refs'].map((name) => path.join(dotGit, name)))
    restOn(path.join(commonFolder, 'config'), ...globalConfigFiles(this.#warrantHome, this.#env))

    const settings = settingsAmong(await gitConfigEntries(['-C', top, ...WITH_ORIGINS], this.#env), top)
    if (!settings.some(({ scope }) => scope === 'local')) {
      // Git cannot read a repository here. That may be mended, and meanwhile what was guarded stays so.
      restOn(...['objects', 'refs'].flatMap((name) => [path.join(folder, name), path.join(git, name)]))
      if (before && existsSync(path.join(before.commonFolder, 'config'))) {
        restOn(...before.included, ...before.settings.map(({ file }) => file))
        return { setup: before, sources }
      }
    }
    const resolve = (from: string, written: string): string =>
      realAsFarAsItGoes(this.#warrantHome.resolve(from, written))
    const included = settings
      .filter(({ key }) => /^include(if\..+)?\.path$/.test(key))
      .map(({ file, value }) => resolve(path.dirname(file), value))
    const named = settings.findLast(({ key }) => key === 'core.hookspath')?.value
    const hooksPath = named && (own || /^[~/]/.test(named)) ? resolve(top, named) : null

    const candidates = [...included, ...(hooksPath ? [hooksPath] : [])]
    // What is guarded stays so, or a command could lift the guard by committing it.
    const wasGuarded = (file: string): boolean =>
      before !== undefined && [before.hooksPath, ...before.included].includes(file) && !before.tracked.includes(file)
    const tracked: string[] = []
    for (const file of candidates)
      if (workTree && !wasGuarded(file) && (await this.#tracks(top, file))) tracked.push(file)
    restOn(...settings.map(({ file }) => file), ...candidates, ...(tracked.length > 0 ? [path.join(git, 'index')] : []))
    return { setup: { gitFolder: git, commonFolder, settings, hooksPath, included, tracked }, sources }
  }
}
