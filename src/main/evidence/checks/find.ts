import { CheckKind } from '../../../shared/evidence.ts'
import { realPathOf } from '../../access/real-path.ts'
import { textsOf } from '../../access/shell/words.ts'
import { follow } from './follow.ts'
import { manifests, type Offer, type Place } from './manifests.ts'
import { covers } from './overlap.ts'
import { listFolders, unreadable } from './packages.ts'
import { isBelow, pathIn, ProjectFiles, upFrom } from './project-files.ts'
import { pythonChecks } from './python.ts'
import { fixes, installs, watches, type Step } from './steps.ts'
import { mainKind, usualCheck } from './usual.ts'

export interface FoundCheck {
  command: string
  /** Relative to the project's folder; empty for that folder itself. */
  folder: string
  kind: CheckKind
  /** The manifest, relative to the project's folder. */
  source: string
  /** Inferred from a tool's settings and not from a script: left out if the program is missing. */
  ifInstalled?: true
}

/** With the programs that it comes down to. */
type Candidate = Offer & { folder: string; steps: Step[] }

const mostPackages = 200
/** A manifest further in is a test's input. */
const insideTests = /(^|\/)(tests?|__tests__|e2e|spec)\//
const documentation = /(^|\/)(docs?|website)(\/|$)/

/** `replaced` gives, by relative path, what a file held before the change (null: it did not exist). */
export async function findChecks(
  root: string,
  replaced: ReadonlyMap<string, Buffer | null>,
): Promise<{ checks: FoundCheck[]; problems: string[] }> {
  const files = new ProjectFiles(await realPathOf(root), replaced)
  const problems = new Set<string>()
  const folders = await listFolders(files, problems)
  const candidates: Candidate[] = []
  let packages = 0
  for (const folder of folders.filter((path) => !insideTests.test(path))) {
    const found = await candidatesIn({ files, folder, folders, names: await files.list(folder) }, problems)
    if (found.length > 0 && ++packages > mostPackages) {
      problems.add(
        `The project has more than ${mostPackages} packages. The checks of the others, from ${folder} on, are left out.`,
      )
      break
    }
    candidates.push(...found)
  }

  const checking = new Set(candidates.filter(({ kind }) => kind !== 'build').map(({ folder }) => folder))
  const isNeeded = ({ kind, folder }: Candidate): boolean =>
    kind !== 'build' ||
    !(
      documentation.test(folder) ||
      upFrom(folder).some((path) => checking.has(path)) ||
      [...checking].some((path) => isBelow(folder, path))
    )
  const kept = await withoutRepeats(files, candidates.filter(isNeeded))
  const checks = kept.map(({ command, folder, kind, file, ifInstalled }) => ({
    command,
    folder,
    kind,
    source: pathIn(folder, file),
    ...(ifInstalled && { ifInstalled }),
  }))
  return { checks, problems: [...problems] }
}

async function candidatesIn(place: Place, problems: Set<string>): Promise<Candidate[]> {
  const { files, folder, names } = place
  const readers = manifests.flatMap(([choices, read]) => {
    const file = choices.find((name) => names.get(name) === false)
    if (!file) return []
    return async () =>
      (await read(place, file, await files.text(pathIn(folder, file)))).map((offer) => ({ ...offer, file }))
  })
  const found: Candidate[] = []
  for (const read of [() => pythonChecks(place), ...readers]) {
    try {
      found.push(...(await bestOfEachKind(place, await read())))
    } catch (error) {
      problems.add(unreadable(error))
    }
  }
  return found
}

const kindOf = ({ words }: Step): CheckKind | undefined => usualCheck(textsOf(words))?.kind

async function bestOfEachKind({ files, folder }: Place, offers: Offer[]): Promise<Candidate[]> {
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
    const candidate = { ...offer, kind, folder, steps }
    const rewrites = steps.some(fixes) && (kind !== 'test' || vague)
    if (rewrites || (offer.task === 'types' && !kinds.includes('types')) || best.has(kind)) continue
    if (steps.length > 0 && !steps.some(watches)) best.set(kind, candidate)
    // The receipt can then say why the project's tests prove nothing.
    else if (kind === 'test' && (steps.length > 0 || folder === '')) lastResort ??= candidate
  }
  return [...best.values(), ...(lastResort && !best.has('test') ? [lastResort] : [])]
}

const isRecipe = ({ command }: Candidate): boolean => /^(make|just|mise) /.test(command)

/** A recipe that prepares something or turns more tests on knows better than the language's usual command. */
const addsSomething = ({ steps }: Candidate): boolean =>
  !steps.some(installs) &&
  steps.some(
    (step) =>
      !kindOf(step) ||
      step.variables.length > 0 ||
      step.words.some(({ text }) => /^--?(tags|(all-)?features)\b/.test(text)),
  )

/** Tests go first and outer folders before inner ones, and a check is left out if those before it do all its work. */
async function withoutRepeats(files: ProjectFiles, candidates: Candidate[]): Promise<Candidate[]> {
  const rank = (candidate: Candidate): number => {
    const { kind, folder, steps } = candidate
    const repeats = (other: Candidate): boolean =>
      !isRecipe(other) && JSON.stringify(other.steps) === JSON.stringify(steps)
    const own = !isRecipe(candidate) ? 1 : addsSomething(candidate) && !candidates.some(repeats) ? 0 : 2
    return CheckKind.options.indexOf(kind) * 1000 + upFrom(folder).length * 3 + own
  }
  const ranked = candidates.map((candidate) => ({ candidate, rank: rank(candidate) })).sort((a, b) => a.rank - b.rank)
  const kept: Candidate[] = []
  const running = new Map<string | null, Step[]>()
  const isCovered = async (step: Step): Promise<boolean> => {
    for (const [folder, steps] of running) {
      if (folder === null || !step.folder?.startsWith(folder)) continue
      for (const outer of steps) if (await covers(files, outer, step)) return true
    }
    return false
  }
  for (const { candidate } of ranked) {
    const { steps, kind } = candidate
    // A recipe that has to install first cannot run offline, so only its own kind of work speaks for it.
    const work = steps.some(installs)
      ? steps.filter((step) => kindOf(step) === kind)
      : steps.filter((step) => kindOf(step) === kind || !kindOf(step))
    if (work.length > 0 && (await Promise.all(work.map(isCovered))).every(Boolean)) continue
    kept.push(candidate)
    for (const step of steps.some(watches) ? [] : steps)
      running.set(step.folder, [...(running.get(step.folder) ?? []), step])
  }
  return kept
}
