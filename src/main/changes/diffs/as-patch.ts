import type { FileChange } from '../../../shared/changes.ts'
import { limits } from '../../../shared/limits.ts'
import type { ChangedFile, Hunk } from '../../../shared/review.ts'
import type { ChangeLists } from './lists.ts'

function unified({ oldStart, newStart, lines }: Hunk): string {
  const count = (sign: string): number => lines.filter((line) => line[0] === ' ' || line[0] === sign).length
  return `@@ -${oldStart},${count('-')} +${newStart},${count('+')} @@\n${lines.join('\n')}\n`
}

/** Listed files as the user is shown a patch that asks for approval. */
export async function asPatch(lists: ChangeLists, files: ChangedFile[]): Promise<FileChange[]> {
  const room = Math.floor(limits.shownDiffChars / Math.min(files.length, 16))
  const changes: FileChange[] = []
  for (const { id, path, renamedFrom, kind, added, removed } of files) {
    const diff = (await lists.read(id)).hunks.map(unified).join('')
    const names = { path: renamedFrom ?? path, movedTo: renamedFrom && path }
    changes.push({ ...names, kind, added, removed, diff: diff.slice(0, room), cut: diff.length > room })
  }
  return changes
}
