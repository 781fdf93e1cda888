import { sep } from 'node:path'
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

    /** Rewrites every stored path inside the project's folder. A project that was opened at the new place joins it. */
    move: ({ id, path: from }: Project, to: string, name: string): void =>
      db.transaction(() => {
        const twin = 'SELECT id FROM projects WHERE path = ?'
        for (const table of ['threads', 'notes', 'grants', 'rules', 'hosts', 'tools', 'consents', 'known_failures'])
          db.run(`UPDATE OR REPLACE ${table} SET project_id = ? WHERE project_id IN (${twin})`, id, to)
        db.run('DELETE FROM projects WHERE path = ?', to)
        db.run('UPDATE projects SET path = ?, name = ? WHERE id = ?', to, name, id)
        const columns = { threads: 'cwd', grants: 'path', edits: 'root', checkpoints: 'root', checked_files: 'root' }
        for (const [table, column] of Object.entries(columns)) {
          const sql = `UPDATE ${table} SET ${column} = ? || substr(${column}, length(?) + 1) WHERE instr(${column} || ?, ?) = 1`
          db.run(sql, to, from, sep, from + sep)
        }
      }),
  }
}
