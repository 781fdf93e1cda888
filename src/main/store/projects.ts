import { sep } from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { ProjectId } from '../../shared/ids.ts'
import { Project } from '../../shared/threads.ts'
import { flag, json, type Database } from './database.ts'

const Row = Project.extend({
  scripted: flag,
  checks: json(Project.shape.checks),
  worktreeSetup: json(Project.shape.worktreeSetup),
})
const SELECT = 'SELECT *, worktree_setup AS worktreeSetup FROM projects'

function found(project: Project | undefined, what: string): Project {
  if (!project) throw new Refusal(`There is no ${what}.`)
  return project
}

export function projectTable(db: Database) {
  return {
    all: (): Project[] => db.all(Row, `${SELECT} ORDER BY rowid`),

    at: (path: string): Project | undefined => db.first(Row, `${SELECT} WHERE path = ?`, path),

    get: (id: ProjectId): Project => found(db.first(Row, `${SELECT} WHERE id = ?`, id), `project ${id}`),

    save({ id, path, name, mode, scripted, checks, worktreeSetup }: Project): void {
      const sql = `INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
        SET mode = excluded.mode, checks = excluded.checks, worktree_setup = excluded.worktree_setup`
      db.run(sql, id, path, name, mode, Number(scripted), JSON.stringify(checks), JSON.stringify(worktreeSetup))
    },

    /**
     * Rewrites every stored path inside the project's folder, or only its own where that folder `stays` for other
     * projects. A project that was opened at the new place joins it.
     */
    move: ({ id, path: from }: Project, to: string, name: string, stays: boolean): void =>
      db.transaction(() => {
        const twin = 'SELECT id FROM projects WHERE path = ?'
        const owned = `SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
          WHERE t.type = 'table' AND c.name = 'project_id'`
        for (const table of db.all(z.object({ name: z.string() }), owned))
          db.run(`UPDATE OR REPLACE ${table.name} SET project_id = ? WHERE project_id IN (${twin})`, id, to)
        db.run('DELETE FROM projects WHERE path = ?', to)
        db.run('UPDATE projects SET path = ?, name = ? WHERE id = ?', to, name, id)
        const ofThreads = 'thread_id IN (SELECT id FROM threads WHERE project_id = ?)'
        const ofOwners = `keeper IN (SELECT id FROM keepers WHERE ${ofThreads})`
        const places = [
          ['threads', 'cwd', 'project_id = ?'],
          ['grants', 'path', 'project_id = ?'],
          ['edits', 'root', ofOwners],
          ['checkpoints', 'root', ofOwners],
          ['checked_files', 'root', ofThreads],
        ]
        for (const [table, column, isOwn] of places) {
          const sql = `UPDATE ${table} SET ${column} = ? || substr(${column}, length(?) + 1)
            WHERE instr(${column} || ?, ?) = 1 AND (NOT ? OR ${isOwn})`
          db.run(sql, to, from, sep, from + sep, Number(stays), id)
        }
      }),
  }
}
