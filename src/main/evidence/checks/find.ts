import type { CheckKind } from '../../../shared/evidence.ts'
import { realPathOf } from '../../system/real-path.ts'
import { follow } from './follow.ts'
import { mainKind } from './known-programs.ts'
import { manifests, type Offer, type Place } from './manifests.ts'
import { withoutRepeats, type Candidate } from './overlap.ts'
import { listFolders, unreadable } from './packages.ts'
import { isBelow, pathIn, ProjectFiles, upFrom } from './project-files.ts'
import { activationFor, pythonChecks } from './python.ts'
import { fixes, kindOf, watches } from './steps.ts'

const mostPackages = 200
/** A manifest further in is a test's input. */
const insideTests = /(^|\/)(tests?|__tests__|e2e|spec)\//
const docs = /(^|\/)(docs?|website)(\/|$)/

/** Each check's `source` is its manifest. `replaced` gives what a file held before the change, or null if it was absent. */
export async function findChecks(root: string, replaced: ReadonlyMap<string, Buffer | null>) {
  const files = new ProjectFiles(await realPathOf(root), replaced)
  const problems = new Set<string>()
  const folders = await listFolders(files, problems)
  const candidates: Candidate[] = []
  let packages = 0
  for (const folder of folders.filter((path) => !insideTests.test(path))) {
    const found = await candidatesIn({ files, folder, folders, names: await files.list(folder) }, problems)
    if (found.length > 0 && ++packages > mostPackages) {
      const rest = `The checks of the others, from ${folder} on, are left out.`
      problems.add(`The project has more than ${mostPackages} packages. ${rest}`)
      break
    }
    candidates.push(...found)
  }

  const checking = new Set(candidates.filter(({ kind }) => kind !== 'build').map(({ folder }) => folder))
  const isChecked = (folder: string): boolean =>
    upFrom(folder).some((path) => checking.has(path)) || [...checking].some((path) => isBelow(folder, path))
  const needed = candidates.filter(({ kind, folder }) => kind !== 'build' || !(docs.test(folder) || isChecked(folder)))
  const checks = (await withoutRepeats(files, needed)).map(({ command, folder, kind, file, ifInstalled }) => {
    return { command, folder, kind, source: pathIn(folder, file), ...(ifInstalled && { ifInstalled }) }
  })
  return { checks, problems: [...problems] }
}

async function candidatesIn(place: Place, problems: Set<string>): Promise<Candidate[]> {
  const found: Candidate[] = []
  async function add(read: () => Promise<Offer[]>): Promise<void> {
    try {
      found.push(...(await bestOfEachKind(place, await read())))
    } catch (error) {
      problems.add(unreadable(error))
    }
  }
  await add(() => pythonChecks(place))
  for (const [choices, read] of manifests) {
    const file = choices.find((name) => place.names.get(name) === false)
    if (!file) continue
    await add(async () => {
      const text = await place.files.text(pathIn(place.folder, file))
      return (await read({ ...place, file, text })).map((offer) => ({ ...offer, file }))
    })
  }
  return found
}

async function bestOfEachKind(place: Place, offers: Offer[]): Promise<Candidate[]> {
  const { files, folder } = place
  const best = new Map<CheckKind, Candidate>()
  let lastResort: Candidate | undefined
  for (const offer of offers) {
    if (best.has(offer.kind) && offer.task !== 'check') continue
    if (offer.kind === 'build' && best.size > 0) continue
    const steps = await follow(files, offer.command, folder)
    const kinds = steps.map(kindOf)
    // A script is what it runs, whatever its name: `check` often checks only types, and `types` may generate them.
    const vague = offer.task === 'check' || offer.task === 'types'
    const named = offer.kind === 'build' || kinds.includes(offer.kind) || (!vague && kinds.includes(undefined))
    const kind = named ? offer.kind : (mainKind(kinds.filter((each) => each !== 'build')) ?? offer.kind)
    const command = (offer.task ? await activationFor(place, steps) : '') + offer.command
    const candidate = { ...offer, command, kind, folder, steps }
    const rewrites = steps.some(fixes) && (kind !== 'test' || vague)
    if (rewrites || (offer.task === 'types' && !kinds.includes('types')) || best.has(kind)) continue
    if (steps.length > 0 && !steps.some(watches)) best.set(kind, candidate)
    // The receipt can then say why the project's tests prove nothing.
    else if (kind === 'test' && (steps.length > 0 || folder === '')) lastResort ??= candidate
  }
  return [...best.values(), ...(lastResort && !best.has('test') ? [lastResort] : [])]
}
