import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { SnapshotRepository } from '../../changes/snapshots/snapshot-repository.ts'
import type { Edit } from '../../changes/snapshots/states.ts'
import { fields, terminated } from '../../git/formats.ts'
import { isolatedGit } from '../../git/run.ts'

/** Which of these names the .gitignore files that `edits` changed would have ignored before. */
export async function onceIgnored(
  snapshots: SnapshotRepository,
  edits: Edit[],
  names: string[],
  privateFolder: string,
) {
  const changed = edits.filter((edit) => path.basename(edit.path) === '.gitignore')
  const originals = [...Map.groupBy(changed, (edit) => edit.path)].flatMap(([file, [first]]) =>
    typeof first?.before === 'object' ? { file, blob: first.before.blob } : [],
  )
  if (originals.length === 0 || names.length === 0) return new Set<string>()
  const contents = await snapshots.readAll(originals.map(({ blob }) => blob))
  const cwd = await mkdtemp(path.join(privateFolder, 'ignored-'))
  try {
    for (const { file, blob } of originals) {
      await mkdir(path.dirname(path.join(cwd, file)), { recursive: true })
      await writeFile(path.join(cwd, file), contents.get(blob) ?? '')
    }
    const git = isolatedGit(cwd)
    await git(['init', '--quiet', '--template='])
    // Git would take a leading colon for a pattern's magic.
    const asked = { input: terminated(names.map((name) => `./${name}`)), mayFindNothing: true }
    const found = fields(await git(['check-ignore', '--no-index', '-z', '--stdin'], asked))
    return new Set(found.map((name) => name.slice('./'.length)))
  } finally {
    await rm(cwd, { recursive: true, force: true })
  }
}
