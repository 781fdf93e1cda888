import type { WarrantHome } from '../config/warrant-home.ts'
import { Database } from './database.ts'
import { draftTable } from './drafts.ts'
import { editTable } from './edits.ts'
import { erasureTable } from './erasures.ts'
import { checkedFilesTable, checkMemoryTable, knownFailureTable } from './evidence.ts'
import { historyTable } from './history.ts'
import { Instances } from './instances.ts'
import { itemTable } from './items.ts'
import { noteTable } from './notes.ts'
import { pendingNoticeTable } from './pending-notices.ts'
import { consentTable, grantTable, hostTable, ruleTable, toolTable, unprotectedTable } from './permissions.ts'
import { projectTable } from './projects.ts'
import { queueTable } from './queue.ts'
import { searchTable } from './search.ts'
import { stepTable } from './steps.ts'
import { threadTable } from './threads.ts'
import { turnTable } from './turns.ts'

export function openStore(warrantHome: WarrantHome) {
  const db = new Database(warrantHome.file('warrant.db'))
  const instances = new Instances(warrantHome.file('owners'))
  const erasures = erasureTable(db)
  return {
    instances,
    projects: projectTable(db),
    threads: threadTable(db),
    turns: turnTable(db),
    items: itemTable(db),
    history: historyTable(db),
    steps: stepTable(db),
    queue: queueTable(db),
    pendingNotices: pendingNoticeTable(db),
    notes: noteTable(db),
    search: searchTable(db),
    edits: editTable(db),
    drafts: draftTable(db),
    erasures,
    checkMemory: checkMemoryTable(db),
    checkedFiles: checkedFilesTable(db),
    knownFailures: knownFailureTable(db),
    grants: grantTable(db),
    rules: ruleTable(db),
    hosts: hostTable(db),
    tools: toolTable(db),
    unprotected: unprotectedTable(db),
    consents: consentTable(db),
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
