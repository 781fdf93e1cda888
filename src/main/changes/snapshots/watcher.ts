import { randomUUID } from 'node:crypto'
import { closeSync, type FSWatcher, openSync, rmSync, statfsSync, statSync, watch, writeSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { codeOf } from '../../../shared/errors.ts'
import { attempt } from '../../system/attempt.ts'
import { foldersAbove, isUnderAny } from '../../system/disk.ts'
import { isMissing } from '../../system/real-path.ts'

const PATIENCE_MS = 1000
/** Linux queues 16,384 events for a process, and Node does not tell when more were lost. */
const FLOOD = 2000

let burst = 0
let floods = 0

/** Call for every event. All watchers share one queue, so one folder's flood can cost another its events. */
function countEvent(): void {
  if (burst++ === 0) setImmediate(() => (burst = 0))
  if (burst === FLOOD) floods++
}

const floodCount = (): number => floods

/** Linux delivers a process's file events in order, so once a write to this file is heard, all before it have been. */
class Barrier {
  readonly #descriptor: number
  readonly #watcher: FSWatcher
  #heard: (() => void) | undefined

  constructor(folder: string) {
    const file = join(folder, `barrier-${randomUUID()}`)
    this.#descriptor = openSync(file, 'wx')
    try {
      this.#watcher = watch(file, { persistent: false }, () => this.#heard?.()).on('error', () => {})
    } catch (error) {
      closeSync(this.#descriptor)
      throw error
    } finally {
      rmSync(file)
    }
  }

  /** False if the write was not heard. */
  pass(): Promise<boolean> {
    return new Promise<boolean>((resolve) => {
      writeSync(this.#descriptor, '.', 0)
      const timer = setTimeout(resolve, PATIENCE_MS, false)
      this.#heard = () => {
        clearTimeout(timer)
        // This could be an earlier write's event. By then the queue is empty.
        setImmediate(resolve, true)
      }
    }).catch(() => false)
  }

  close(): void {
    this.#watcher.close()
    closeSync(this.#descriptor)
  }
}

/** ext4, btrfs, xfs, tmpfs, overlay, zfs, f2fs, bcachefs and ecryptfs. A shared disk is silent about others' writes. */
const LOCAL_DISKS = [0xef53, 0x9123683e, 0x58465342, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0xf15f]
const LINUX = process.platform === 'linux'

/** `ignored`: only the content of ignored files and folders. */
export type Changed = 'none' | 'ignored' | 'any'

/** Reports changes to a folder. On Linux it can also vouch that there was none since the last scan began. */
export class Watcher {
  /** What git ignored at the last scan. */
  #ignored: ReadonlySet<string> = new Set()
  readonly #root: string
  readonly #barrierFolder: string
  readonly #onChange: () => void
  readonly #folders = new Map<string, FSWatcher>()
  /** Watched names that may stand for another folder by now. */
  readonly #replaced = new Set<string>()
  /** The folders in and below which nothing has happened since they were entered. */
  readonly #steady = new Set<string>()
  #repository: FSWatcher[] = []
  #barrier: Barrier | null = null
  #identity = ''
  #floods = floodCount()
  #changed: Changed = 'any'
  /** Some folder that the index knows may have no watch. */
  #gaps = true
  #exhausted = false
  #closed = false

  constructor(root: string, barrierFolder: string, onChange: () => void) {
    this.#root = root
    this.#barrierFolder = barrierFolder
    this.#onChange = onChange
    this.enter('')
  }

  /** What may have changed since the last scan began. */
  async changed(): Promise<Changed> {
    if (this.#changed === 'any' || this.#exhausted || !this.#barrier) return 'any'
    if (!(await this.#barrier.pass())) this.#replaced.add('')
    const intact = this.#replaced.size === 0 && this.#floods === floodCount() && this.#identity === this.#identify()
    return intact && !this.#closed ? this.#changed : 'any'
  }

  isSteady(folder: string): boolean {
    return this.#barrier !== null && !this.#exhausted && this.#steady.has(folder)
  }

  /** Call in place of `prepare`, before a scan of the ignored files alone. */
  prepareForIgnored(): void {
    if (this.#changed === 'ignored') this.#changed = 'none'
  }

  /** Call before a scan. `listFolders` gives those in the index; the scan enters the others itself. */
  async prepare(indexChanged: boolean, listFolders: () => Promise<string[]>): Promise<void> {
    if (!LINUX || this.#exhausted || this.#closed) return
    try {
      if (LOCAL_DISKS.includes(statfsSync(this.#root).type)) this.#barrier ??= new Barrier(this.#barrierFolder)
    } catch {
      this.#exhausted = true
    }
    if ((await this.#barrier?.pass()) === false) this.#replaced.add('')
    if (this.#floods !== floodCount() || this.#identity !== this.#identify()) this.#replaced.add('')
    this.#floods = floodCount()
    this.#identity = this.#identify()
    this.#changed = 'none'

    const relist = this.#gaps || indexChanged || this.#replaced.size > 0
    if (this.#replaced.size > 0) this.#release((folder) => this.#replaced.has('') || isUnderAny(this.#replaced, folder))
    this.#replaced.clear()
    if (!relist) return
    this.#gaps = true
    const folders = ['', ...(await listFolders())]
    this.#gaps = false
    for (const [at, folder] of folders.entries()) {
      this.enter(folder)
      if (at % 200 === 199) await nextTurn()
    }
  }

  /** Call after a scan, with what git ignores and what needs no watch. */
  settle(ignored: ReadonlySet<string>, needless: string[]): void {
    this.#ignored = ignored
    const watched = new Set(needless.filter((path) => this.#folders.has(path)))
    if (watched.size > 0) this.#release((folder) => isUnderAny(watched, folder))
  }

  /** Like `enter`, for a folder that is about to be listed whole. */
  enterWhole(folder: string): void {
    this.enter(folder)
    if (this.#folders.has(folder)) this.#steady.add(folder)
  }

  enter(folder: string): void {
    if (this.#closed || this.#folders.has(folder) || (folder !== '' && (!LINUX || this.#exhausted))) return
    try {
      const options = { persistent: false, recursive: !LINUX }
      const watcher = watch(join(this.#root, folder), options, (event, name) => this.#hear(folder, event, name ?? ''))
      watcher.on('error', () => this.#replaced.add(folder))
      this.#folders.set(folder, watcher)
    } catch (error) {
      this.#gaps = true
      // The folder above tells when such a one comes within reach.
      if (isMissing(error) || codeOf(error) === 'EACCES') return
      // The system has no watches left. Some are no use, and the user's other programs need them.
      this.#exhausted = true
      this.#release((watched) => watched !== '')
    }
  }

  /** A commit or reset leaves HEAD itself as it is, but shows in its log. */
  followRepository(gitDir: string | undefined): void {
    const old = this.#repository
    const folders = gitDir && !this.#closed ? [gitDir, join(gitDir, 'logs')] : []
    const hear = (_event: string, name: string | null): void => {
      countEvent()
      if (name === 'HEAD' || name === 'index' || name === 'logs') this.#onChange()
    }
    const follow = (folder: string) => watch(folder, { persistent: false }, hear).on('error', () => {})
    this.#repository = folders.flatMap((folder) => attempt(() => follow(folder)) ?? [])
    for (const watcher of old) watcher.close()
  }

  close(): void {
    this.#closed = true
    this.#release(() => true)
    this.followRepository(undefined)
    this.#barrier?.close()
    this.#barrier = null
  }

  #hear(folder: string, event: string, name: string): void {
    countEvent()
    const path = (folder === '' ? name : `${folder}/${name}`).replaceAll(sep, '/')
    if (LINUX) {
      if (this.#folders.has(path)) this.#replaced.add(path)
      // A watched folder reports its own removal under its own name.
      if (folder === '' && event === 'rename' && name === basename(this.#root)) this.#replaced.add('')
    } else if (/(^|\/)\.git\//.test(path)) return
    this.#unsettle(folder)
    const isIgnored = name !== '.gitignore' && isUnderAny(this.#ignored, path)
    // The list of what is ignored holds as long as nothing on it comes or goes.
    if (!isIgnored || (event === 'rename' && this.#ignored.has(path))) this.#changed = 'any'
    else if (this.#changed === 'none') this.#changed = 'ignored'
    // Writing to an ignored log is no news.
    if (!isIgnored) this.#onChange()
  }

  #unsettle(folder: string): void {
    for (const each of ['', ...foldersAbove(folder), folder]) this.#steady.delete(each)
  }

  #release(chosen: (folder: string) => boolean): void {
    for (const [folder, watcher] of this.#folders) {
      if (!chosen(folder)) continue
      watcher.close()
      this.#folders.delete(folder)
      this.#unsettle(folder)
    }
  }

  #identify(): string {
    const stats = statSync(this.#root, { throwIfNoEntry: false })
    return [stats?.dev, stats?.ino].join()
  }
}
