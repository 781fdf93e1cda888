import { createHash, randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { appendFile, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { deflate } from 'node:zlib'
import { Refusal } from '../../../shared/errors.ts'
import type { Home } from '../../config/home.ts'
import { type Lock, tryLock, withLock } from '../../store/file-lock.ts'
import { batchedBlobs, terminated } from '../../git/formats.ts'
import { inBatches, nullIfMissing, stampAt } from './disk.ts'
import { isolatedGit } from './git.ts'

/** How long what has no keeper is safe from a drop: time enough to show it, or to find it one. */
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

const headerOf = (bytes: Buffer): Buffer => Buffer.from(`blob ${bytes.length}\0`)
export const blobOf = (bytes: Buffer): string => createHash('sha1').update(headerOf(bytes)).update(bytes).digest('hex')
export const nameFor = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32)

/** One folder's git directory: its objects, and who keeps them. Use it only inside `locked`. */
export class Vault {
  readonly folder: string
  readonly #locks: string
  #listing: { blob: string; text: string } | undefined

  constructor(home: Home, name: string) {
    this.folder = join(home.file('snapshots'), name)
    // Outside the folder, which is deleted under this lock.
    this.#locks = join(home.file('locks'), name)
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

  git(args: string[], input?: Buffer | string): Promise<Buffer> {
    return isolatedGit(args, { cwd: this.folder, env: { GIT_DIR: this.folder }, input })
  }

  async read(blobs: string[]): Promise<Map<string, Buffer>> {
    const wanted = [...new Set(blobs)]
    const found = batchedBlobs(await this.git(['cat-file', '--batch', '--buffer'], terminated(wanted, '\n')))
    if (found.size < wanted.length) throw new Refusal('The snapshot that held this content is gone.')
    return found
  }

  /** What a snapshot omits. That seldom changes, so the last one read saves a process. */
  async listing(blob: string): Promise<string> {
    if (this.#listing?.blob === blob) return this.#listing.text
    const text = String((await this.read([blob])).get(blob))
    this.#listing = { blob, text }
    return text
  }

  /** Writes a loose object, which takes no process. */
  async write(bytes: Buffer): Promise<string> {
    const blob = blobOf(bytes)
    const file = this.file('objects', blob.slice(0, 2), blob.slice(2))
    if (existsSync(file)) return blob
    const temporary = this.file('objects', `tmp_${randomUUID()}`)
    await mkdir(dirname(file), { recursive: true })
    await writeFile(temporary, await promisify(deflate)(Buffer.concat([headerOf(bytes), bytes]), { level: 1 }))
    await rename(temporary, file)
    return blob
  }

  async keep(objects: string[], keeper: string | null): Promise<void> {
    if (keeper === null) {
      await inBatches(objects, (id) => writeFile(this.file('unkept', id), ''))
      return
    }
    // The first newline ends a line that a crash cut short.
    await appendFile(this.file('keepers', nameFor(keeper)), `\n${terminated(objects, '\n')}`)
    await inBatches(objects, (id) => rm(this.file('unkept', id), { force: true }))
  }

  /** Frees what only these keepers kept. `current` names the objects that the index relies on. */
  async drop(keepers: string[], inUse: () => boolean, current: () => Promise<string[]>): Promise<void> {
    const dropped = new Set(keepers.map(nameFor))
    const all = (await readdir(this.file('keepers')).catch(nullIfMissing)) ?? []
    const staying = all.filter((name) => !dropped.has(name))
    if (staying.length === 0 && !inUse() && !this.#isOccupied()) {
      // First the sign that it is whole, in case this is cut off.
      await rm(this.file('keepers'), { recursive: true, force: true })
      return rm(this.folder, { recursive: true, force: true })
    }
    if (staying.length === all.length) return
    for (const name of all) if (dropped.has(name)) await rm(this.file('keepers', name))
    const lists = await inBatches(staying, (name) => readFile(this.file('keepers', name), 'utf8'))
    await this.#repack([...lists.flatMap((list) => list.split('\n')), ...(await this.#inGrace()), ...(await current())])
  }

  #isOccupied(): boolean {
    const lock = tryLock(`${this.#locks}.watch`, 'exclusive')
    lock?.close()
    return lock === null
  }

  async #inGrace(): Promise<string[]> {
    const found = await inBatches(await readdir(this.file('unkept')), async (id) => {
      const file = this.file('unkept', id)
      if ((await stat(file)).mtimeMs > Date.now() - GRACE_MS) return [id]
      await rm(file)
      return []
    })
    return found.flat()
  }

  /** Nothing is deleted until all that stays is in one new pack. */
  async #repack(roots: string[]): Promise<void> {
    const wanted = terminated(
      [...new Set(roots)].filter((id) => OBJECT_ID.test(id)),
      '\n',
    )
    const checked = (await this.git(['cat-file', '--batch-check=%(objectname)'], wanted)).toString().split('\n')
    const present = terminated(
      checked.filter((line) => OBJECT_ID.test(line)),
      '\n',
    )
    const packing = ['pack-objects', '--quiet', '--revs', '--window=0', '--missing=allow-any', 'objects/pack/pack']
    const pack = `pack-${(await this.git(['-c', 'core.fsync=all', ...packing], present)).toString().trim()}.`
    const loose = (await readdir(this.file('objects'))).filter((name) => name !== 'pack' && name !== 'info')
    const packs = (await readdir(this.file('objects', 'pack'))).filter((name) => !name.startsWith(pack))
    for (const name of [...loose, ...packs.map((old) => join('pack', old))]) {
      await rm(this.file('objects', name), { recursive: true, force: true })
    }
  }
}
