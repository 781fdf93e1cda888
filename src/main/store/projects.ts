import { Refusal } from '../../shared/errors.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import { Project } from '../../shared/threads.ts'
import { flag, json, type Database } from './database.ts'

const Row = Project.extend({ scripted: flag, checks: json(Project.shape.checks) })

function found(project: Project | undefined, what: string): Project {
  if (!project) throw new Refusal(`There is no ${what}.`)
  return project
}

export function projectTable(db: Database) {
  return {
    all: (): Project[] => db.all(Row, 'SELECT * FROM projects ORDER BY rowid'),

    at: (path: string): Project | undefined => db.first(Row, 'SELECT * FROM projects WHERE path = ?', path),

    get: (id: ProjectId): Project => found(db.first(Row, 'SELECT * FROM projects WHERE id = ?', id), `project ${id}`),

    ofThread: (id: ThreadId): Project =>
      found(
        db.first(Row, 'SELECT * FROM projects WHERE id = (SELECT project_id FROM threads WHERE id = ?)', id),
        `thread ${id}`,
      ),

    save({ id, path, name, mode, scripted, checks }: Project): void {
      const sql =
        'INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET mode = excluded.mode, checks = excluded.checks'
      db.run(sql, id, path, name, mode, Number(scripted), JSON.stringify(checks))
    },
  }
}
