import { realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { attempt } from '../system/attempt.ts'
import { isInside, ancestorsOf } from '../system/paths.ts'
import type { Exposure, Granted, Guard, Policy } from './backend.ts'
import { gitLayoutOf } from './git-guards.ts'
import type { View } from './views/view.ts'

export function covers(grants: readonly Granted[], { path, access }: Granted): boolean {
  return grants.some((grant) => isInside(grant.path, path) && (grant.access === 'write' || access === 'read'))
}

/** A grant names a real path. Once that is gone or has become a link, it grants nothing. */
export const stillReal = ({ path }: { path: string }): boolean => attempt(() => realpathSync.native(path)) === path

const pin = (path: string): Guard => ({ path, kind: 'pinned' })

/** Warrant reads a worktree's objects too, and must not be led to those of another repository. */
function guardsOfBorrower({ gitFolder, borrowed }: Granted): Guard[] {
  if (!gitFolder || !borrowed) return []
  const info = join(gitFolder, 'objects', 'info')
  return [pin(dirname(info)), pin(info), { path: join(info, 'alternates'), kind: 'read-only' }]
}

export interface PolicyParts {
  grants: readonly Granted[]
  toolchains: string[]
  /** Warrant's own folders for this thread: its logs, cache and git config. */
  provided: Granted[]
  /** Out of sight even inside a granted folder, unless something within is granted itself. */
  hidden: string[]
}

export function policyFor({ grants, toolchains, provided, hidden }: PolicyParts): Policy {
  const real = grants.filter(stillReal)
  const layouts = real.map((grant) => ({ ...gitLayoutOf(grant), access: grant.access }))
  const granted = [
    ...real,
    ...layouts.flatMap(({ shared, access }) => (shared ? [{ path: shared, access }] : [])),
    ...real
      .flatMap(({ borrowed = [] }) => borrowed.map((path): Granted => ({ path, access: 'read' })))
      .filter(stillReal),
  ]

  const veiled = (outer: string, inner: string): boolean =>
    hidden.some((veil) => isInside(outer, veil) && isInside(veil, inner))
  // Mounting what a wider grant already covers would follow links that the agent can plant.
  const kept: Granted[] = []
  const widestFirst = [
    ...granted,
    ...toolchains.map((path): Granted => ({ path, access: 'read' })),
    ...provided,
  ].toSorted((a, b) => a.path.length - b.path.length || Number(a.access === 'read') - Number(b.access === 'read'))
  for (const entry of widestFirst) {
    const reaching = kept.filter(({ path }) => !veiled(path, entry.path))
    if (!covers(reaching, entry)) kept.push(entry)
  }

  const exposures: Exposure[] = [
    ...kept.map(({ path, access }) => ({ path, access })),
    ...hidden.map((path): Exposure => ({ path, access: 'hidden' })),
  ]
  // Pins come first, so that one which the agent aims at a read-only path cannot open it up again.
  const guards = [
    ...layouts.flatMap((layout) => layout.guards),
    ...real.flatMap(guardsOfBorrower),
    // Moving a folder would carry what is hidden in it to a place where it is not.
    ...hidden.flatMap(ancestorsOf).map(pin),
  ]
    .filter(({ path }) => accessTo(exposures, path) === 'write')
    .toSorted((a, b) => Number(b.kind === 'pinned') - Number(a.kind === 'pinned') || a.path.length - b.path.length)
  return { exposures, guards }
}

/** Makes files read-only, and pins the folders above them, with which they could be moved aside. */
export function withReadOnly({ exposures, guards }: Policy, files: string[]): Policy {
  const isOpen = (file: string): boolean => accessTo(exposures, file) === 'write'
  const added = files.filter(isOpen).map((path): Guard => ({ path, kind: 'read-only' }))
  if (added.length === 0) return { exposures, guards }
  const { pinned = [], rest = [] } = Object.groupBy(guards, ({ kind }) => (kind === 'pinned' ? kind : 'rest'))
  const above = added.flatMap(({ path }) => ancestorsOf(path)).filter((folder) => isOpen(dirname(folder)))
  const pins = [...new Set([...pinned.map(({ path }) => path), ...above])].toSorted((a, b) => a.length - b.length)
  return { exposures, guards: [...pins.map(pin), ...rest, ...added] }
}

/** For a command in a private view: its two private folders are all that it can write. */
export function policyInView(parts: PolicyParts, { project, root, cache }: View['standIns']): Policy {
  const stoodIn = [root, cache].map(({ path }): Granted => ({ path, access: 'write' }))
  const { exposures, guards } = policyFor({
    ...parts,
    // The root counts as granted for the sake of its guards.
    grants: [...parts.grants, { path: root.path }].map((grant) => ({ ...grant, access: 'read' })),
    provided: [...parts.provided, ...stoodIn],
  })
  const shown = exposures.map((exposure) => [root, cache].find(({ path }) => path === exposure.path) ?? exposure)
  if (root.path === project) return { exposures: shown, guards }
  const elsewhere = shown.filter(({ path }) => !isInside(project, path))
  return { exposures: [...elsewhere, { path: project, access: 'hidden' }], guards }
}

/** The deepest entry decides; between equals, hiding wins. */
export function accessTo(exposures: readonly Exposure[], path: string): Exposure['access'] {
  const around = exposures.filter((exposure) => isInside(exposure.path, path))
  return around.toSorted((a, b) => a.path.length - b.path.length).at(-1)?.access ?? 'hidden'
}
