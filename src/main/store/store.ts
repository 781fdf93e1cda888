import type { WarrantHome } from '../config/warrant-home.ts'
import { Database } from './database.ts'
import { draftTable } from './drafts.ts'
import { editTable } from './edits.ts'
import { erasureTable } from './erasures.ts'
import { checkMemoryTable, checkedFilesTable, knownFailureTable } from './evidence.ts'
import { Feed } from './feed.ts'
import { stepTable, historyTable } from './history.ts'
import { Instances } from './instances.ts'
import { itemTable } from './items.ts'
import { noteTable } from './notes.ts'
import { permissionTables } from './permissions.ts'
import { projectTable } from './projects.ts'
import { pendingNoticeTable, queueTable } from './queue.ts'
import { searchTable } from './search.ts'
import { threadTable } from './threads.ts'
import { turnTable } from './turns.ts'

export function openStore(warrantHome: WarrantHome) {
  const db = new Database(warrantHome.file('warrant.db'))
  const feed = new Feed(db)
  const instances = new Instances(warrantHome.file('owners'))
  const erasures = erasureTable(db)
  const projects = projectTable(db, feed)
  return {
    feed,
    instances,
    erasures,
    projects,
    threads: threadTable(db, feed, projects.get),
    turns: turnTable(db, feed, instances),
    items: itemTable(db),
    history: historyTable(db),
    steps: stepTable(db),
    queue: queueTable(db, feed),
    pendingNotices: pendingNoticeTable(db),
    notes: noteTable(db, feed),
    search: searchTable(db),
    edits: editTable(db),
    drafts: draftTable(db),
    checkMemory: checkMemoryTable(db),
    checkedFiles: checkedFilesTable(db),
    knownFailures: knownFailureTable(db),
    ...permissionTables(db),
    transaction: <Result>(work: () => Result): Result => db.transaction(work),
    afterCommit: (effect: () => void): void => db.afterCommit(effect),
    close(): void {
      erasures.close()
      db.close()
      instances.close()
    },
  }
}

export type Store = ReturnType<typeof openStore>
