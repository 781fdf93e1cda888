import fs from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { signal as send } from '../../system/kill-tree.ts'
import { isInside } from '../../system/paths.ts'
import { platform } from '../../system/platform/current.ts'
import { systemEnvironment } from '../../system/programs.ts'
import { removeTree } from '../../system/remove-tree.ts'
import type { Supervisor } from '../../system/supervisor.ts'
import { untilAborted } from '../../system/waiting.ts'
import type { RunningSandbox, Exposure, Overlay, Overlays } from '../backend.ts'
import type { PolicyParts } from '../policy.ts'
import type { Sandbox } from '../sandbox.ts'
import { copyProgram, overlaysIn, type Piece } from '../toolchains/copies.ts'
import { listForCopy } from './copy-listing.ts'
import { makeViewFolder } from './folder.ts'
import { refuseTies } from './path-ties.ts'
import { putInPlace } from './placed.ts'
import type { View, ViewOrder } from './view.ts'

interface ViewOptions extends ViewOrder, Pick<PolicyParts, 'hidden' | 'toolchains'> {
  /** The cache of the project's tools. */
  cache: string
  /** False for a thread that does not see that cache. Its view gets an empty one. */
  seesCache: boolean
  /** The user's caches, and where the thread's copies of them are. */
  pieces: Piece[]
  copies: string
  /** Every folder that some thread may see. */
  granted: string[]
  running: RunningSandbox
}

type Made = Pick<View, 'kind' | 'written' | 'wasRead' | 'wasRewritten'> & { overlays: Overlays | null }

/** Runs in the sandbox, so that it takes nothing hidden along, whatever happens to the links on its way. */
async function copy({ lower: from, merged: to }: Overlay, options: ViewOptions, supervisor: Supervisor): Promise<void> {
  const { running, hidden, signal } = options
  const exposures: Exposure[] = [
    { path: from, access: 'read' },
    { path: to, access: 'write' },
    ...hidden.map((folder): Exposure => ({ path: folder, access: 'hidden' })),
  ]
  const argv = [...copyProgram(), `${from}/.`, to]
  const launch = await running.wrap({ exposures, guards: [] }, { argv, cwd: '/', env: systemEnvironment, tty: false })
  let printed = ''
  const child = await platform.startCommand(launch, supervisor, (text) => (printed = (printed + text).slice(0, 1000)))
  const forget = supervisor.adopt(child.pid)
  await untilAborted(child.exited, signal).catch(() => send(-child.pid, 'SIGKILL'))
  const code = await child.exited
  child.release()
  forget()
  if (code !== 0) throw new Refusal(`${from} could not be copied for a private view (${printed.split('\n')[0]}).`)
}

async function byCopy(layers: Overlay[], folder: string, options: ViewOptions, supervisor: Supervisor): Promise<Made> {
  const { project, files, hidden, toolchains, running, signal } = options
  const listings = await Promise.all(layers.map(({ lower }) => listForCopy(lower, hidden, signal)))
  if (!running.overlay && listings[0]) {
    const held = hidden.find((each) => isInside(project, each))
    if (held) throw new Refusal(`The project cannot be copied for a private view, since it holds ${held}.`)
    await refuseTies(project, listings[0], files, toolchains)
  }
  for (const layer of layers) await copy(layer, options, supervisor)
  const written = path.join(folder, 'project')
  const after = Math.max(...listings.map(({ newest }) => newest))
  return { kind: 'copy', written, overlays: null, ...(await putInPlace(options, written, written, after)) }
}

/** Null where there can be none: the kernel or the disk has no overlays, or the files are someone else's. */
async function byOverlay(
  layers: Overlay[],
  ofTools: Overlay[],
  folder: string,
  options: ViewOptions,
): Promise<Made | null> {
  const { project, running, signal } = options
  const { uid, gid } = await fs.stat(project)
  // An overlay cannot change a file whose owner or group the sandbox does not know.
  if (!running.overlay || uid !== process.getuid?.() || gid !== process.getgid?.()) return null
  await Promise.all(layers.flatMap(({ upper, work }) => [fs.mkdir(upper), fs.mkdir(work)]))
  const overlays = await running.overlay([...layers, ...ofTools]).catch(() => null)
  if (!overlays) return null
  try {
    const written = path.join(folder, 'project-upper')
    const root = overlays.reach(path.join(folder, 'project'))
    // A disk without extended attributes takes the mount, and fails only at things like this.
    const trial = await fs.mkdtemp(path.join(root, '.warrant-'))
    await fs.rename(trial, `${trial}-moved`)
    await fs.rmdir(`${trial}-moved`)
    return { kind: 'overlay', written, overlays, ...(await putInPlace(options, root, written, 0)) }
  } catch (error) {
    await overlays.close()
    if (error instanceof Refusal || signal.aborted) throw error
    return null
  }
}

export async function prepareView(options: ViewOptions, { warrantHome, supervisor }: Sandbox): Promise<View> {
  const { project, files, cache, running } = options
  const unfit = files.find((file) => file.path.split('/').some((name) => /^\.{0,2}$|\0/.test(name)))
  if (unfit) throw new Refusal(`${JSON.stringify(unfit.path)} is not a path inside the project.`)
  const folder = await makeViewFolder(project, warrantHome.root, options.granted)
  const forget = supervisor.removeAtEnd(folder)
  // What cannot be removed now goes when Warrant ends.
  const remove = (): Promise<void> => removeTree(folder).then(forget, () => {})
  const layer = (lower: string, name: string): Overlay => {
    const merged = path.join(folder, name)
    return { lower, merged, upper: `${merged}-upper`, work: `${merged}-work` }
  }
  const shown = ({ lower, merged }: Overlay): Exposure =>
    running.overlay ? { path: lower, source: merged, access: 'write' } : { path: merged, access: 'write' }
  const ofProject = layer(project, 'project')
  const ofCache = layer(cache, 'cache')
  const layers = options.seesCache ? [ofProject, ofCache] : [ofProject]
  try {
    await Promise.all([fs.mkdir(ofProject.merged), fs.mkdir(ofCache.merged)])
    const toolsIn = (layer: string) => overlaysIn(layer, running.overlay ? options.pieces : [], options.copies)
    const layerOf = (kind: View['kind']): string => path.join(folder, `tools-${kind}`)
    const overlaid = options.copy ? null : await byOverlay(layers, await toolsIn(layerOf('overlay')), folder, options)
    const { overlays: ofAll, ...made } = overlaid ?? (await byCopy(layers, folder, options, supervisor))
    const ofTools = ofAll ? [] : await toolsIn(layerOf('copy'))
    const overlays = ofTools.length > 0 ? await running.overlay?.(ofTools).catch(() => null) : ofAll
    return {
      ...made,
      root: shown(ofProject).path,
      standIns: { project, root: shown(ofProject), cache: shown(ofCache) },
      layer: overlays ? layerOf(made.kind) : null,
      async wrap(policy, launch) {
        if (!running.alive) throw new Refusal('The private view has ended with its sandbox.')
        return (overlays ?? running).wrap(policy, launch)
      },
      async dispose() {
        await overlays?.close()
        await remove()
      },
    }
  } catch (error) {
    await remove()
    throw error
  }
}
