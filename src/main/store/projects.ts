import { Refusal } from '../../shared/errors.ts'
import type { ProjectId } from '../../shared/ids.ts'
import { Project } from '../../shared/threads.ts'
import { flag, json, type Database } from './database.ts'

const Row = Project.extend({ scripted: flag, checks: json(Project.shape.checks) })

export function projectTable(db: Database) {
  return {
    all: (): Project[] => db.all(Row, 'SELECT * FROM projects ORDER BY rowid'),

    at: (path: string): Project | undefined => db.first(Row, 'SELECT * FROM projects WHERE path = ?', path),

    get(id: ProjectId): Project {
      const project = db.first(Row, 'SELECT * FROM projects WHERE id = ?', id)
      if (!project) throw new Refusal(`There is no project ${id}.`)
      return project
    },

    save({ id, path, name, mode, scripted, checks }: Project): void {
      const sql =
        'INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET mode = excluded.mode, checks = excluded.checks'
      db.run(sql, id, path, name, mode, Number(scripted), JSON.stringify(checks))
    },
  }
}
