import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { appendFile, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { ZodType } from 'zod'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import { readConfig } from '../../config/config-file.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { lineOf, terminated } from '../../git/formats.ts'
import {
  existingAmong,
  objectIdOf,
  type ObjectKind,
  readBlobs,
  type TreeEntry,
  writeObject,
  writeTree,
} from '../../git/objects.ts'
import { type Git, isolatedGit } from '../../git/run.ts'
import { bytesOn, inBatches, namesIn, stampAt, textIfAny } from '../../system/disk.ts'
import { type Lock, tryLock, withLock } from '../../system/file-lock.ts'
import { Pieces } from './pieces.ts'

/** How long what has no owner is safe from a drop: time enough to show it, or to find it one. */
const GRACE_MS = 60_000
const OBJECT_ID = /^[0-9a-f]{40}$/

/** This outranks every .gitattributes. */
const ATTRIBUTES = '* -text -eol -crlf -filter -ident -working-tree-encoding !diff\n'
const CONFIG = `[core]
splitIndex = true
protectHFS = false
longPaths = true
protectNTFS = ${process.platform === 'win32'}
[splitIndex]
sharedIndexExpire = now
`

export const blobOf = (bytes: Buffer): string => objectIdOf(bytes, 'blob')
export const nameFor = (text: string): string => hash('sha256', text).slice(0, 32)

/** How many bytes snapshots and logs may take together. */
export const storageCapOf = (warrantHome: WarrantHome): number =>
  (readConfig(warrantHome).storage_limit_mb ?? limits.storageMb) * 2 ** 20

export interface Use {
  inUse: () => boolean
  current: () => Promise<string[]>
}

/** One folder's git directory: its objects, and who keeps them. Use it only inside `locked`. */
export class ObjectStore {
  readonly folder: string
  readonly pieces: Pieces
  readonly modes = new PrivateModes(this)
  readonly #locks: string
  readonly #listings = new Map<string, string>()

  constructor(warrantHome: WarrantHome, name: string) {
    this.folder = join(warrantHome.file('snapshots'), name)
    this.pieces = new Pieces(this.folder)
    // Outside the folder, which is deleted under this lock.
    this.#locks = join(warrantHome.file('locks'), name)
  }

  file = (...names: string[]): string => join(this.folder, ...names)

  locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLock(`${this.#locks}.use`, work)
  }

  /** Tells other processes not to delete it. */
  occupy(): Lock | null {
    return tryLock(`${this.#locks}.watch`, 'shared')
  }

  /** Changes when objects may have been deleted. */
  epoch(): string {
    return stampAt(this.file('objects', 'pack'))
  }

  async create(): Promise<void> {
    if (existsSync(this.file('keepers'))) return
    await rm(this.folder, { recursive: true, force: true })
    await mkdir(this.file('info'), { recursive: true, mode: 0o700 })
    await this.git(['init', '--quiet', '--bare', '--template=', '--object-format=sha1'])
    await appendFile(this.file('config'), CONFIG)
    await writeFile(this.file('info', 'attributes'), ATTRIBUTES)
    await mkdir(this.file('unkept'))
    await mkdir(this.file('keepers'))
  }

  readonly git: Git = (args, options) => isolatedGit(this.folder, { GIT_DIR: this.folder })(args, options)

  async read(blobs: string[]): Promise<Map<string, Buffer>> {
    const found = await readBlobs(this.git, blobs)
    if (found.size < new Set(blobs).size) throw new Refusal('The snapshot that held this content is gone.')
    return found
  }

  /** What a snapshot omits. The latest few are at hand, which saves a process. */
  async listing(blob: string): Promise<string> {
    return this.#listings.get(blob) ?? String((await this.read([blob])).get(blob))
  }

  async writeListing(text: string): Promise<string> {
    const blob = await this.write(Buffer.from(text))
    this.#listings.delete(blob)
    this.#listings.set(blob, text)
    for (const old of [...this.#listings.keys()].slice(0, -3)) this.#listings.delete(old)
    return blob
  }

  write = (bytes: Buffer, kind: ObjectKind = 'blob'): Promise<string> => writeObject(this.folder, bytes, kind)

  writeTree = (entries: TreeEntry[]): Promise<string> => writeTree(this.folder, entries)

  /** Null if it is missing or damaged. For what can be worked out again. */
  readJson<Value>(name: string, schema: ZodType<Value>): Promise<Value | null> {
    const reading = readFile(this.file(name), 'utf8')
    return reading.then((text) => schema.parse(JSON.parse(text))).catch(() => null)
  }

  /** Git leaves a half-written object behind when the disk fills up. */
  async removeTemporary(): Promise<void> {
    for (const folder of ['', ...(await namesIn(this.file('objects')))].filter((name) => !name.startsWith('tmp'))) {
      for (const name of await namesIn(this.file('objects', folder)))
        if (name.startsWith('tmp')) await rm(this.file('objects', folder, name), { force: true })
    }
  }

  async keep(objects: string[], owner: string | null): Promise<void> {
    if (owner === null) {
      await inBatches(objects, (id) => writeFile(this.file('unkept', id), ''))
      return
    }
    // The first newline ends a line that a crash cut short.
    await appendFile(this.file('keepers', nameFor(owner)), `\n${terminated(objects, '\n')}`)
    await inBatches(objects, (id) => rm(this.file('unkept', id), { force: true }))
  }

  holdsAny(owners: string[]): boolean {
    return owners.some((owner) => existsSync(this.file('keepers', nameFor(owner))))
  }

  /** What stays without these owners, or null if nothing does. `current` names what the next scan relies on. */
  async #staying(owners: string[], { inUse, current }: Use): Promise<string[] | null> {
    const dropped = new Set(owners.map(nameFor))
    const staying = (await namesIn(this.file('keepers'))).filter((name) => !dropped.has(name))
    if (staying.length === 0 && !inUse() && !this.#isOccupied()) return null
    const lists = await inBatches(staying, (name) => readFile(this.file('keepers', name), 'utf8'))
    return [...lists.flatMap((list) => list.split('\n')), ...(await this.#inGrace()), ...(await current())]
  }

  /** Frees what only these owners kept. */
  async drop(owners: string[], use: Use): Promise<void> {
    const staying = await this.#staying(owners, use)
    if (!staying) {
      // First the sign that it is whole, in case this is cut off.
      await rm(this.file('keepers'), { recursive: true, force: true })
      return rm(this.folder, { recursive: true, force: true })
    }
    if (!this.holdsAny(owners)) return
    for (const owner of owners) await rm(this.file('keepers', nameFor(owner)), { force: true })
    await this.#repack(staying)
    for (const file of await this.#unneededPieces(staying)) await rm(file)
  }

  /** The space that `drop` would free. */
  async freedBy(owners: string[], use: Use): Promise<number> {
    if (!this.holdsAny(owners)) return 0
    const staying = await this.#staying(owners, use)
    if (!staying) return bytesOn([this.folder])
    const measuring = ['rev-list', '--objects', '--disk-usage', '--missing=allow-any', '--stdin']
    const needed = Number(String(await this.git(measuring, { input: await this.#present(staying) })))
    return Math.max(0, (await bytesOn([this.file('objects'), ...(await this.#unneededPieces(staying))])) - needed)
  }

  #unneededPieces(staying: string[]): Promise<string[]> {
    return this.pieces.unneeded(new Set(staying), Date.now() - GRACE_MS)
  }

  #isOccupied(): boolean {
    const lock = tryLock(`${this.#locks}.watch`, 'exclusive')
    lock?.close()
    return lock === null
  }

  async #inGrace(): Promise<string[]> {
    const found = await inBatches(await namesIn(this.file('unkept')), async (id) => {
      const file = this.file('unkept', id)
      if ((await stat(file)).mtimeMs > Date.now() - GRACE_MS) return [id]
      await rm(file)
      return []
    })
    return found.flat()
  }

  /** The objects among these that git has, a line each. */
  async #present(ids: string[]): Promise<string> {
    const named = ids.filter((id) => OBJECT_ID.test(id))
    return terminated(await existingAmong(this.git, named), '\n')
  }

  /** Nothing is deleted until all that stays is in one new pack. */
  async #repack(roots: string[]): Promise<void> {
    const present = await this.#present(roots)
    const packing = ['pack-objects', '--quiet', '--revs', '--window=0', '--missing=allow-any', 'objects/pack/pack']
    const pack = `pack-${lineOf(await this.git(['-c', 'core.fsync=all', ...packing], { input: present }))}.`
    const loose = (await readdir(this.file('objects'))).filter((name) => name !== 'pack' && name !== 'info')
    const packs = (await readdir(this.file('objects', 'pack'))).filter((name) => !name.startsWith(pack))
    for (const name of [...loose, ...packs.map((old) => join('pack', old))]) {
      await rm(this.file('objects', name), { recursive: true, force: true })
    }
  }
}

/** Git records no permission but the right to run. This remembers which paths not everyone could read. */
class PrivateModes {
  readonly #objectStore: ObjectStore
  #known = new Map<string, number>()
  #epoch = ''

  constructor(objectStore: ObjectStore) {
    this.#objectStore = objectStore
  }

  async read(): Promise<Map<string, number>> {
    const log = await textIfAny(this.#objectStore.file('modes'))
    const records = log.split('\0').filter((record) => /^[0-7]{3} /.test(record))
    return new Map(records.map((record) => [record.slice(4), parseInt(record.slice(0, 3), 8)]))
  }

  async record(seen: [path: string, mode: number][]): Promise<void> {
    if (this.#epoch !== this.#objectStore.epoch()) {
      this.#known = await this.read()
      this.#epoch = this.#objectStore.epoch()
    }
    const changed = seen
      .map(([path, mode]): [string, number] => [path, mode & 0o777])
      .filter(([path, mode]) => (this.#known.has(path) ? this.#known.get(path) !== mode : isPrivate(mode)))
    if (changed.length === 0) return
    const records = changed.map(([path, mode]) => `\0${mode.toString(8).padStart(3, '0')} ${path}`)
    await appendFile(this.#objectStore.file('modes'), records.join(''))
    for (const [path, mode] of changed) this.#known.set(path, mode)
  }
}

export const isPrivate = (mode: number): boolean => (mode & 0o044) !== 0o044
