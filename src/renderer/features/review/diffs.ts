import { useRef, useState } from 'react'
import { messageOf } from '../../../shared/errors.ts'
import type { ChangedFile, FileDiff } from '../../../shared/review.ts'
import { call } from '../../connection/calls.ts'
import { type Line, linesOf } from '../../ui/diff/lines.ts'

/** A diff with the entry that it was read for, which the list may have replaced since. */
export interface Reading {
  file: ChangedFile
  lines: Line[]
  diff: FileDiff | null
  problem: string | null
}

/** Files that are only scrolled past are never asked for. */
const AT_ONCE = 4

async function read(file: ChangedFile): Promise<Reading> {
  try {
    const diff = await call('changes/read', { fileId: file.id })
    return { file, lines: linesOf(diff.hunks), diff, problem: null }
  } catch (error) {
    return { file, lines: [], diff: null, problem: messageOf(error) }
  }
}

/** Diffs by path. An outdated one stays until its successor is there, so that the list does not jump. */
export function useReadings() {
  const [readings, setReadings] = useState<ReadonlyMap<string, Reading>>(new Map())
  const underWay = useRef(new Set<string>())
  const askedIds = useRef(new Map<string, string>())

  function fetchFile(file: ChangedFile): void {
    underWay.current.add(file.path)
    askedIds.current.set(file.path, file.id)
    void read(file).then((reading) => {
      underWay.current.delete(file.path)
      setReadings((known) => new Map(known).set(file.path, reading))
    })
  }

  /** To be called again whenever the readings or the files in view change. */
  function want(files: Iterable<ChangedFile>): void {
    for (const file of files) {
      const known = askedIds.current.get(file.path) === file.id || underWay.current.has(file.path)
      if (!known && underWay.current.size < AT_ONCE) fetchFile(file)
    }
  }

  return { readings, want, retry: fetchFile }
}
