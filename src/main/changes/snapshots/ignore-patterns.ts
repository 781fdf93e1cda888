import { existsSync } from 'node:fs'
import { readFile, stat, writeFile } from 'node:fs/promises'
import { join, relative, resolve, sep } from 'node:path'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { type GitFolders, gitFoldersAt } from '../../git/checkouts.ts'
import { gitConfigFolder, globalConfigFiles } from '../../git/config.ts'
import { fields } from '../../git/formats.ts'
import { isolatedGit } from '../../git/run.ts'
import { ignoredAmong } from '../../git/status.ts'
import { foldersAbove, stampAt } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { ancestorsOf } from '../../system/paths.ts'
import { blobOf, type ObjectStore } from './object-store.ts'

/** Empty unless it is a regular file that can be read. */
async function contentOf(file: string): Promise<Buffer> {
  const isFile = (await stat(file).catch(() => null))?.isFile()
  return isFile ? readFile(file).catch(() => Buffer.alloc(0)) : Buffer.alloc(0)
}

/** Files, and the folders that lead to them. */
export function withFolders(files: string[]): Set<string> {
  const all = new Set(files)
  for (const file of files) {
    if (!all.has(file.slice(0, file.lastIndexOf('/')))) for (const folder of foldersAbove(file)) all.add(folder)
  }
  return all
}

/** What the user's git ignores in a folder, and what it tracks there nonetheless. */
export class IgnorePatterns {
  repository: GitFolders | null = null
  /** Changes with every ignore file outside the folder. */
  stamp = ''
  readonly #root: string
  readonly #objectStore: ObjectStore
  readonly #warrantHome: WarrantHome
  readonly #environment: Environment
  /** The files that the rules were read from, as they were then. */
  #sources = new Map<string, string>()
  #indexes = new Map<string, string>()
  readonly #tracked = new Map<string, { stamp: string; paths: Set<string> }>()
  #top: string
  #found = ''
  #excludes = ''

  constructor(root: string, objectStore: ObjectStore, warrantHome: WarrantHome, environment: Environment) {
    this.#root = this.#top = root
    this.#objectStore = objectStore
    this.#warrantHome = warrantHome
    this.#environment = environment
  }

  isCurrent(): boolean {
    return [...this.#sources, ...this.#indexes].every(([file, stamp]) => stampAt(file) === stamp)
  }

  async refresh(): Promise<void> {
    const upwards = [this.#root, ...ancestorsOf(this.#root)]
    let repository: GitFolders | null = null
    for (const folder of upwards) if ((repository = gitFoldersAt(folder))) break
    this.#indexes = new Map()
    if (this.#found === JSON.stringify(repository) && this.isCurrent()) return
    this.#found = ''
    this.repository = repository

    const sources = new Map<string, string>()
    const source = (file: string): string => (sources.set(file, stampAt(file)), file)
    for (const file of globalConfigFiles(this.#warrantHome, this.#environment)) source(file)
    if (repository) source(join(repository.commonFolder, 'config'))
    const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = this.#environment
    const GIT_DIR = repository?.gitFolder ?? this.#objectStore.folder
    const env = { HOME: this.#warrantHome.user, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_DIR }
    const asked = isolatedGit(this.#root, env)(['config', '-z', '--path', '--get', 'core.excludesFile'])
    const [named = join(gitConfigFolder(this.#warrantHome, this.#environment), 'ignore')] = await asked.then(
      fields,
      () => [],
    )

    this.#top = repository?.top ?? this.#root
    const above = upwards.slice(1, upwards.indexOf(this.#top) + 1)
    const files = [resolve(this.#top, named), ...(repository ? [join(repository.commonFolder, 'info', 'exclude')] : [])]
    const inherited = above.map((folder) => join(folder, '.gitignore'))
    const lists = await Promise.all([...files, ...inherited].map((file) => contentOf(source(file))))
    await this.#exclude(lists.slice(0, files.length))
    // A repository that ignores the whole folder, as one of dotfiles does, has no say in it.
    const place = relative(this.#top, this.#root).replaceAll(sep, '/')
    if (above.length > 0 && (await this.ignoredAmong([place], this.#top)).size > 0) {
      this.#top = this.#root
      await this.#exclude(lists.slice(0, 1))
    }
    source(this.#excludes)
    this.stamp = JSON.stringify([this.#top, ...lists.map(String)])
    this.#sources = sources
    this.#found = JSON.stringify(repository)
  }

  /** Named after its content, so that processes leave each other's alone. */
  async #exclude(lists: Buffer[]): Promise<void> {
    const patterns = Buffer.concat(lists.flatMap((list) => [list, Buffer.from('\n')]))
    this.#excludes = this.#objectStore.file(`excludes-${blobOf(patterns)}`)
    if (!existsSync(this.#excludes) || !(await contentOf(this.#excludes)).equals(patterns))
      await writeFile(this.#excludes, patterns)
  }

  async ignoredAmong(paths: string[], cwd = this.#root): Promise<Set<string>> {
    const git = isolatedGit(cwd, { GIT_DIR: this.#objectStore.folder, GIT_WORK_TREE: this.#top })
    return ignoredAmong((args, options) => git(['-c', `core.excludesFile=${this.#excludes}`, ...args], options), paths)
  }

  /** Frees the lists of `trackedIn`, which are as long as the repository. */
  forgetTracked(): void {
    this.#tracked.clear()
  }

  /** What the repository in a subfolder tracks, or for '' the folder's own, with the folders that lead there. */
  async trackedIn(folder: string): Promise<Set<string>> {
    const cwd = join(this.#root, folder)
    const repository = folder === '' ? this.repository : gitFoldersAt(cwd)
    if (!repository) return new Set()
    const index = join(repository.gitFolder, 'index')
    const stamp = stampAt(index)
    this.#indexes.set(index, stamp)
    const known = this.#tracked.get(folder)
    if (known?.stamp === stamp) return known.paths
    const git = isolatedGit(cwd, { GIT_DIR: repository.gitFolder, GIT_WORK_TREE: repository.top })
    // A broken repository tracks nothing, and its files are worth a snapshot all the more.
    const files = await git(['ls-files', '-z']).then(fields, () => [])
    const paths = withFolders(folder === '' ? files : files.map((file) => `${folder}/${file}`))
    this.#tracked.set(folder, { stamp, paths })
    return paths
  }
}
