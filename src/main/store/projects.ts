import { Refusal } from '../../shared/errors.ts'
import type { ProjectId } from '../../shared/ids.ts'
import { Project } from '../../shared/threads.ts'
import { flag, type Database } from './database.ts'

const Row = Project.extend({ scripted: flag })

export function projectTable(db: Database) {
  return {
    all: (): Project[] => db.all(Row, 'SELECT * FROM projects ORDER BY rowid'),

    at: (path: string): Project | undefined => db.first(Row, 'SELECT * FROM projects WHERE path = ?', path),

    get(id: ProjectId): Project {
      const project = db.first(Row, 'SELECT * FROM projects WHERE id = ?', id)
      if (!project) throw new Refusal(`There is no project ${id}.`)
      return project
    },

    save({ id, path, name, mode, scripted }: Project): void {
      const sql = 'INSERT INTO projects VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET mode = excluded.mode'
      db.run(sql, id, path, name, mode, Number(scripted))
    },
  }
}
