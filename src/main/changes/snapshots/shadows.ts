import { existsSync, realpathSync } from 'node:fs'
import { appendFile, cp, lstat, readdir, readFile, rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { asRefusal } from '../../access/real-path.ts'
import type { Environment, Home } from '../../config/home.ts'
import { inBatches, nullIfMissing } from './disk.ts'
import { readState } from './scanner.ts'
import { Shadow } from './shadow.ts'
import { nameFor, Vault } from './vault.ts'

/** Every folder's snapshots. Several processes may use them at once. */
export class Shadows {
  readonly #home: Home
  readonly #environment: Environment
  readonly #shadows = new Map<string, Shadow>()

  constructor(home: Home, environment: Environment) {
    this.#home = home
    this.#environment = environment
  }

  of(root: string): Shadow {
    const real = existsSync(root) ? realpathSync.native(root) : resolve(root)
    const shadow = this.#shadows.get(nameFor(real)) ?? new Shadow(real, this.#home, this.#environment)
    this.#shadows.set(nameFor(real), shadow)
    return shadow
  }

  /** The snapshots themselves stay. */
  forget(root: string): void {
    if (!this.#shadows.get(nameFor(root))?.inUse) this.#shadows.delete(nameFor(root))
  }

  /** Lets a folder's snapshots follow it to its new place, beside any that were taken there already. */
  async move(from: string, to: string): Promise<void> {
    const [source, target] = [new Vault(this.#home, nameFor(from)), new Vault(this.#home, nameFor(to))]
    await source.locked(() =>
      target.locked(async () => {
        if (!existsSync(source.file('keepers'))) return
        await target.create()
        for (const part of ['objects', 'keepers'])
          await cp(source.file(part), target.file(part), { recursive: true, force: false })
        await appendFile(target.file('modes'), (await readFile(source.file('modes')).catch(nullIfMissing)) ?? '')
        await rm(source.folder, { recursive: true, force: true })
      }),
    )
  }

  /** The space that they take on the disk. */
  bytes(): Promise<number> {
    return bytesIn(this.#home.file('snapshots'))
  }

  /** Frees what only these keepers kept, and deletes each shadow that has no keeper left and is not in use. */
  async drop(keepers: string[]): Promise<void> {
    const failures: unknown[] = []
    for (const name of await namesIn(this.#home.file('snapshots'))) {
      const vault = new Vault(this.#home, name)
      const inUse = () => this.#shadows.get(name)?.inUse ?? false
      const current = () => readState(vault).then(({ tree, omitted }) => [tree ?? '', omitted])
      await vault.locked(() => vault.drop(keepers, inUse, current)).catch((error: unknown) => failures.push(error))
    }
    if (failures.length > 0) throw asRefusal(failures[0], 'Cannot delete snapshots')
  }

  async close(): Promise<void> {
    await Promise.all([...this.#shadows.values()].map((shadow) => shadow.close()))
  }
}

const namesIn = async (folder: string): Promise<string[]> => (await readdir(folder).catch(nullIfMissing)) ?? []

async function bytesIn(folder: string): Promise<number> {
  const paths = (await namesIn(folder)).map((name) => join(folder, name))
  const found = await inBatches(paths, async (path) => ({ path, stats: await lstat(path).catch(nullIfMissing) }))
  let total = 0
  for (const { path, stats } of found) {
    if (stats) total += stats.isDirectory() ? await bytesIn(path) : Math.max(stats.size, stats.blocks * 512)
  }
  return total
}
