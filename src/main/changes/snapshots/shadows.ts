import { existsSync, realpathSync } from 'node:fs'
import { appendFile, cp, readFile, rm } from 'node:fs/promises'
import { resolve } from 'node:path'
import { asRefusal } from '../../access/real-path.ts'
import type { Environment, Home } from '../../config/home.ts'
import { fields } from '../../git/formats.ts'
import { bytesOn, namesIn, nullIfMissing } from './disk.ts'
import { readMemory } from './leftovers.ts'
import { readState } from './scanner.ts'
import { Shadow } from './shadow.ts'
import { nameFor, type Use, Vault } from './vault.ts'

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
        for (const part of ['objects', 'large', 'pieces', 'keepers'].filter((name) => existsSync(source.file(name))))
          await cp(source.file(part), target.file(part), { recursive: true, force: false })
        await appendFile(target.file('modes'), (await readFile(source.file('modes')).catch(nullIfMissing)) ?? '')
        if (!existsSync(from)) await rm(source.folder, { recursive: true, force: true })
      }),
    )
  }

  /** The space that they take on the disk. */
  bytes(): Promise<number> {
    return bytesOn([this.#home.file('snapshots')])
  }

  async #vaults(): Promise<{ vault: Vault; use: Use }[]> {
    return (await namesIn(this.#home.file('snapshots'))).map((name) => {
      const vault = new Vault(this.#home, name)
      const inUse = () => this.#shadows.get(name)?.inUse ?? false
      const current = async () => [(await readState(vault)).tree ?? '', ...(await readMemory(vault)).objects]
      return { vault, use: { inUse, current } }
    })
  }

  /** The space taken for the folders in which any of these keepers keeps something. */
  async bytesOf(keepers: string[]): Promise<number> {
    return bytesOn((await this.#vaults()).flatMap(({ vault }) => (vault.holdsAny(keepers) ? vault.folder : [])))
  }

  /** The space that `drop` would free. */
  async freedBy(keepers: string[]): Promise<number> {
    let total = 0
    for (const { vault, use } of await this.#vaults()) total += await vault.locked(() => vault.freedBy(keepers, use))
    return total
  }

  /** Frees what only these keepers kept, and deletes each shadow that has no keeper left and is not in use. */
  async drop(keepers: string[]): Promise<void> {
    const failures: unknown[] = []
    for (const { vault, use } of await this.#vaults())
      await vault.locked(() => vault.drop(keepers, use)).catch((error: unknown) => failures.push(error))
    if (failures.length > 0) throw asRefusal(failures[0], 'Cannot delete snapshots')
  }

  /** The files in a folder's latest snapshot, also when the folder is gone. */
  latestPaths(root: string): Promise<string[]> {
    const vault = new Vault(this.#home, nameFor(root))
    return vault.locked(async () => {
      const { tree } = await readState(vault)
      return tree ? fields(await vault.git(['ls-tree', '-r', '-z', '--name-only', tree])) : []
    })
  }

  async close(): Promise<void> {
    await Promise.all([...this.#shadows.values()].map((shadow) => shadow.close()))
  }
}
