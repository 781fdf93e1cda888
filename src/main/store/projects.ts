import { basename, sep } from 'node:path'
import * as z from 'zod'
import { newId, ProjectId } from '../../shared/ids.ts'
import { Project } from '../../shared/threads.ts'
import type { Database } from './database.ts'
import type { Feed } from './feed.ts'
import { table, found } from './table.ts'

const UNSET: Omit<Project, 'id' | 'path' | 'name'> = {
  mode: 'auto',
  scripted: false,
  checks: null,
  worktreeSetup: { copy: [], command: '' },
}

export function projectTable(db: Database, feed: Feed) {
  const rows = table(db, 'projects', Project)
  const all = (): Project[] => rows.all('true ORDER BY rowid')
  const at = (path: string) => rows.first('path = ?', path)

  return {
    all,
    at,
    get: (id: ProjectId): Project => found(rows.first('id = ?', id), `There is no project ${id}.`),

    /** Changes the folder's project, which is recorded if it is new. That alone grants nothing. */
    save: (path: string, changes: Partial<Project> = {}): Project =>
      db.transaction(() => {
        const known = at(path) ?? { ...UNSET, id: newId(ProjectId), path, name: basename(path) }
        const project = { ...known, ...changes }
        rows.put(project)
        feed.app({ type: 'app/changed', changes: { projects: all() } })
        return project
      }),

    /**
     * Rewrites every stored path inside the project's folder, or only its own where that folder `stays` for other
     * projects. A project that was opened at the new place joins it.
     */
    move: ({ id, path: from }: Project, to: string, stays: boolean): void =>
      db.transaction(() => {
        const twin = 'SELECT id FROM projects WHERE path = ?'
        const owned = `SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
          WHERE t.type = 'table' AND c.name = 'project_id'`
        for (const name of db.column(z.string(), owned))
          db.run(`UPDATE OR REPLACE ${name} SET project_id = ? WHERE project_id IN (${twin})`, id, to)
        db.run('DELETE FROM projects WHERE path = ?', to)
        db.run('UPDATE projects SET path = ?, name = ? WHERE id = ?', to, basename(to), id)
        const ofThreads = 'thread_id IN (SELECT id FROM threads WHERE project_id = ?)'
        const ofOwners = `keeper IN (SELECT id FROM keepers WHERE ${ofThreads})`
        const places = [
          ['threads', 'cwd', 'project_id = ?'],
          ['grants', 'path', 'project_id = ?'],
          ['edits', 'root', ofOwners],
          ['checkpoints', 'root', ofOwners],
          ['checked_files', 'root', ofThreads],
        ]
        for (const [name, column, isOwn] of places) {
          const sql = `UPDATE ${name} SET ${column} = ? || substr(${column}, length(?) + 1)
            WHERE instr(${column} || ?, ?) = 1 AND (NOT ? OR ${isOwn})`
          db.run(sql, to, from, sep, from + sep, Number(stays), id)
        }
      }),
  }
}
