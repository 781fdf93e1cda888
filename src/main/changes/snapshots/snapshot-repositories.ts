import { existsSync, realpathSync } from 'node:fs'
import { appendFile, cp, readFile, rm } from 'node:fs/promises'
import { resolve } from 'node:path'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { fields } from '../../git/formats.ts'
import { bytesOn, namesIn, nullIfMissing } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { asRefusal } from '../../system/real-path.ts'
import { nameFor, ObjectStore, type Use } from './object-store.ts'
import { readState } from './scanner.ts'
import { SnapshotRepository } from './snapshot-repository.ts'
import { readMemory } from './unindexed-files.ts'

/** Every folder's snapshots. Several processes may use them at once. */
export class SnapshotRepositories {
  readonly #warrantHome: WarrantHome
  readonly #environment: Environment
  readonly #byName = new Map<string, SnapshotRepository>()

  constructor(warrantHome: WarrantHome, environment: Environment) {
    this.#warrantHome = warrantHome
    this.#environment = environment
  }

  of(root: string): SnapshotRepository {
    const real = existsSync(root) ? realpathSync.native(root) : resolve(root)
    const snapshots =
      this.#byName.get(nameFor(real)) ?? new SnapshotRepository(real, this.#warrantHome, this.#environment)
    this.#byName.set(nameFor(real), snapshots)
    return snapshots
  }

  /** The snapshots themselves stay. */
  forget(root: string): void {
    if (!this.#byName.get(nameFor(root))?.inUse) this.#byName.delete(nameFor(root))
  }

  /** Lets a folder's snapshots follow it to its new place, beside any that were taken there already. */
  async move(from: string, to: string): Promise<void> {
    const source = new ObjectStore(this.#warrantHome, nameFor(from))
    const target = new ObjectStore(this.#warrantHome, nameFor(to))
    await source.locked(() =>
      target.locked(async () => {
        if (!existsSync(source.file('keepers'))) return
        await target.create()
        for (const part of ['objects', 'large', 'pieces', 'keepers'].filter((name) => existsSync(source.file(name))))
          await cp(source.file(part), target.file(part), { recursive: true, force: false })
        await appendFile(target.file('modes'), (await readFile(source.file('modes')).catch(nullIfMissing)) ?? '')
        if (!existsSync(from)) await rm(source.folder, { recursive: true, force: true })
      }),
    )
  }

  /** The space that they take on the disk. */
  bytes(): Promise<number> {
    return bytesOn([this.#warrantHome.file('snapshots')])
  }

  async #objectStores(): Promise<{ objectStore: ObjectStore; use: Use }[]> {
    return (await namesIn(this.#warrantHome.file('snapshots'))).map((name) => {
      const objectStore = new ObjectStore(this.#warrantHome, name)
      const inUse = () => this.#byName.get(name)?.inUse ?? false
      const current = async () => [
        (await readState(objectStore)).tree ?? '',
        ...(await readMemory(objectStore)).objects,
      ]
      return { objectStore, use: { inUse, current } }
    })
  }

  /** The space taken for the folders in which any of these owners keeps something. */
  async bytesOf(owners: string[]): Promise<number> {
    const holding = (await this.#objectStores()).filter(({ objectStore }) => objectStore.holdsAny(owners))
    return bytesOn(holding.map(({ objectStore }) => objectStore.folder))
  }

  /** The space that `drop` would free. */
  async freedBy(owners: string[]): Promise<number> {
    let total = 0
    for (const { objectStore, use } of await this.#objectStores())
      total += await objectStore.locked(() => objectStore.freedBy(owners, use))
    return total
  }

  /** Frees what only these owners kept, and deletes each snapshot repository that has no owner left and is not in use. */
  async drop(owners: string[]): Promise<void> {
    const failures: unknown[] = []
    for (const { objectStore, use } of await this.#objectStores())
      await objectStore.locked(() => objectStore.drop(owners, use)).catch((error: unknown) => failures.push(error))
    if (failures.length > 0) throw asRefusal(failures[0], 'Cannot delete snapshots')
  }

  /** The files in a folder's latest snapshot, also when the folder is gone. */
  latestPaths(root: string): Promise<string[]> {
    const objectStore = new ObjectStore(this.#warrantHome, nameFor(root))
    return objectStore.locked(async () => {
      const { tree } = await readState(objectStore)
      return tree ? fields(await objectStore.git(['ls-tree', '-r', '-z', '--name-only', tree])) : []
    })
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byName.values()].map((snapshots) => snapshots.close()))
  }
}
